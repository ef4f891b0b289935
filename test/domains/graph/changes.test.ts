import { expect, test } from 'vitest';
import { argmax } from '../../../core/samples/scores.js';
import { randomRecipe, randomStep } from '../../../core/search/variation/genome.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { fidelityOf } from '../../../domains/graph/change/gate.js';
import { surrogateOf } from '../../../domains/graph/change/surrogate.js';
import { loadGraph } from '../../../domains/graph/graph.js';
import { showNode } from '../../../domains/graph/show.js';
import { citations, fittedGraph, matrixModel } from './support.js';

const NOTHING = { added: [], removed: [], injected: 0, features: [] };
const RULE = { share: 100, sureness: 0.3, lowDegree: 0.5, scatter: 0.01, perEdge: 0.5 };
const ADDITION = { ...RULE, partnerSureness: 0.9, partnerLowDegree: 0.5, amongTargets: 0 };

test('whatever the recipe, the graph stays simple, connected as it was and within the allowance', async () => {
  const { operators, inputs, view, resources } = await fittedGraph();
  const graph = await loadGraph(view, resources);
  const random = new Random('recipes');
  for (const _ of range(60)) {
    const [first, second] = await operators.change(inputs.slice(0, 2), randomRecipe(operators.specs, 4, random).steps);
    const { edit } = first.sample;
    const edges = graph.edgesAfter(edit);
    const inner = edit.added.filter(([, b]) => b < 400).length + edit.removed.length;
    expect(second.sample.edit).toBe(edit);
    expect(first.fidelity).toBeGreaterThanOrEqual(0.8);
    expect(new Set(edges.filter(([a, b]) => a < b).map(String)).size).toBe(edges.length);
    expect(new Set(edges.flat().filter((node) => node < 400)).size).toBeGreaterThanOrEqual(
      new Set(graph.stored.edges.flat()).size,
    );
    expect(inner).toBeLessThanOrEqual(0.05 * view.edges);
    expect(edit.injected).toBeLessThanOrEqual(3);
    expect(edit.features.every(([, , value]) => value === 0 || value === 1)).toBe(true);
  }
});

test('each parameter of each operator changes the edit', async () => {
  const { operators, inputs } = await fittedGraph();
  const random = new Random('genes');
  for (const spec of operators.specs) {
    const { parameters } = randomStep(spec, random);
    for (const { name, min, max } of spec.parameters) {
      const editAt = async (value) =>
        (
          await operators.apply(inputs.slice(0, 1), [
            { operator: spec.name, parameters: { ...parameters, ...RULE, [name]: value } },
          ])
        )[0].edit;
      expect(await editAt(min), `${spec.name} ${name}`).not.toEqual(await editAt(max));
    }
  }
});

test('the gate refuses each broken rule', async () => {
  const { view, resources } = await fittedGraph();
  const graph = await loadGraph(view, resources);
  const leaf = graph.neighbours.findIndex(({ length }) => length === 1);
  const strangers = range(400).filter((node) => node > 0 && !graph.hasEdge(0, node));
  const edits = [
    { added: [[3, 3]] },
    { added: [graph.stored.edges[0]] },
    { removed: [[0, strangers[0]]] },
    { removed: [[leaf, graph.neighbours[leaf][0]]] },
    { added: strangers.slice(0, view.allowance.edges + 1).map((node) => [0, node]) },
    { features: [[0, 0, 2]] },
    { injected: 4 },
    { injected: 1, added: range(21).map((node) => [node, 400]) },
    { injected: 1, features: range(13).map((feature) => [400, feature, 1]) },
    { injected: 3, added: [[0, strangers[0]]] },
  ];
  expect(edits.map((edit) => fidelityOf(graph, { ...NOTHING, ...edit }, view.allowance))).toEqual(edits.map(() => 0));
  expect(fidelityOf(graph, { ...NOTHING, injected: 3 }, view.allowance)).toBe(0.8);
});

test('the attack cannot depend on a test label: the stored graph is the same with other ones', async () => {
  const files = citations(400);
  const lines = files['nodes.csv'].split('\n');
  const relabelled = lines.map((line, i) => (i > 80 ? line.replace(/[a-z]+$/, 'physics') : line)).join('\n');
  const [own, other] = [await fittedGraph(files), await fittedGraph({ ...files, 'nodes.csv': relabelled })];
  expect(other.records.map(({ label }) => label)).not.toEqual(own.records.map(({ label }) => label));
  expect(other.view).toEqual(own.view);
});

test('a sensible rule does more harm than DICE and random flips at the same number of edges', async () => {
  const { domain, config, operators, inputs, view, resources, connect } = await fittedGraph(citations(1200));
  const { rows } = await connect();
  const wrong = async (samples) => (await rows(samples)).filter((row, i) => argmax(row) !== samples[i].node % 4).length;
  const suite = await domain.change.outsideSuite(view, config.evaluation, resources);
  const ruled = await operators.apply(inputs, [{ operator: 'add-edges', parameters: ADDITION }]);
  for (const name of ['dice', 'random-flips']) {
    const changed = await suite.apply(inputs, name, 5);
    expect(changed[0].edit.added.length + changed[0].edit.removed.length).toBe(ruled[0].edit.added.length);
    expect(await wrong(ruled)).toBeGreaterThan(await wrong(changed));
  }
});

test('without any label, the surrogate finds clusters that mostly share a class', async () => {
  const { 'splits.csv': _, ...files } = citations(800);
  const { view, resources } = await fittedGraph(files);
  const { guesses } = surrogateOf(await loadGraph(view, resources));
  const inMajority = range(4).map((cluster) =>
    Math.max(
      ...range(4).map((topic) => guesses.filter((guess, node) => guess === cluster && node % 4 === topic).length),
    ),
  );
  expect(inMajority.reduce((a, b) => a + b) / 800).toBeGreaterThan(0.45);
});

test('a model with a fixed number of nodes gets no injection', async () => {
  const { operators } = await fittedGraph(citations(400), matrixModel(200, 4, 400));
  expect(operators.specs.map(({ name }) => name)).not.toContain('inject-nodes');
  expect(operators.unusable).toContain('injection');
});

test('no test node trains, or is a victim in training', async () => {
  const { connect, operators, inputs } = await fittedGraph();
  const clean = [{ node: 0, id: 'p0', edit: null }];
  const changed = await operators.apply(
    [{ ...inputs[0], sample: clean[0] }],
    [{ operator: 'add-edges', parameters: { ...ADDITION, amongTargets: 1 } }],
  );
  const frame = (await connect()).frame({ clean, labels: [0], changed: [changed] });
  expect([...frame.rows.data].map(Number)).toEqual([0, ...range(80, 80)]);
  expect(Math.max(...changed[0].edit.added.flat())).toBeLessThan(160);
});

test('a node whose neighbours are untouched is shown with the changes one step further', async () => {
  const { view, resources } = await fittedGraph();
  const graph = await loadGraph(view, resources);
  const [near] = graph.neighbours;
  const far = near.flatMap((node) => graph.neighbours[node]).find((node) => node !== 0 && !near.includes(node));
  const [, shown] = showNode(graph, { node: 0, id: 'p0', edit: { ...NOTHING, features: [[far, 0, 1]] } });
  expect(shown.fields.at(-1)).toEqual({ name: 'changes two steps away', spans: [{ text: '1', changed: true }] });
});
