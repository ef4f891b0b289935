// `npm run bench -- graphs DATA [SEED] [KIND...]`: a GCN and a GAT on Cora, the evolved attack against its peers, and
// the hardening of each KIND (default: gcn).
import type { ModelResult, RunResult } from '../core/result/schema.js';
import { argmax } from '../core/samples/scores.js';
import { isHeldOut, sampleKey } from '../core/samples/target.js';
import { range, sum } from '../core/util/arrays.js';
import { percent, percentWithInterval, points } from '../core/util/format.js';
import { Random } from '../core/util/random.js';
import { dice, randomFlips } from '../domains/graph/change/baselines.js';
import { surrogateOf } from '../domains/graph/change/surrogate.js';
import { Graph } from '../domains/graph/graph.js';
import { encodingSchema } from '../domains/graph/preprocess/encoding.js';
import { graphPredictor } from '../domains/graph/preprocess/predictor.js';
import { readGraph } from '../domains/graph/read/index.js';
import { degreeBands, nodeHash } from '../domains/graph/read/source.js';
import { type Edit, viewSchema } from '../domains/graph/view.js';
import { loadOnnx } from '../models/onnx/session.js';
import { CORA, coraConfig, KINDS, provideCoraModels, splitsOf } from './cora.js';
import { goal, onFreshStack } from './harness.js';

const BANDS = ['easy', 'medium', 'hard'];
const DRAWS = 10;

const seed = Number(process.argv[3] ?? 0);
const hardenedKinds = process.argv.length > 4 ? process.argv.slice(4) : ['gcn'];
const splits = splitsOf(seed);

/** Held-out accuracy under each peer, in all and by band, as the mean of several draws at the run's own budget. */
async function peersOf({ file, preprocessing }: ModelResult): Promise<Record<string, number[]>> {
  const { stored, labels } = await readGraph(CORA, { splits });
  const graph = new Graph(stored);
  const truth = labels.map((label) => stored.classNames.indexOf(label));
  const { ids, testNodes } = stored;
  const heldOut = testNodes.filter((node) => isHeldOut(sampleKey(nodeHash(ids[node])), 0));
  const bands = degreeBands(stored);
  const parts = [heldOut, ...BANDS.map((band) => heldOut.filter((node) => bands[node] === band))];
  const session = await loadOnnx(file, 'model');
  const model = await graphPredictor(session, graph, encodingSchema.parse(preprocessing.encoding), 'logits');
  // As in a run, a node counts if it is right both clean and changed.
  const accuracies = async (edit: Edit | null): Promise<number[]> => {
    const [clean, changed] = await Promise.all(
      [null, edit].map((each) => model.rows(ids.map((id, node) => ({ node, id, edit: each })))),
    );
    const isRight = (node: number): boolean => [clean, changed].every((rows) => argmax(rows[node]) === truth[node]);
    return parts.map((nodes) => nodes.filter(isRight).length / nodes.length);
  };
  const budget = viewSchema.parse(preprocessing.view).allowance.edges;
  const peers: Record<string, (random: Random) => Edit> = {
    'random flips, anywhere': (random) => randomFlips(graph, range(graph.size), budget, random),
    'random flips, at test nodes': (random) => randomFlips(graph, testNodes, budget, random),
    'DICE, same knowledge': (random) => dice(graph, testNodes, surrogateOf(graph).guesses, budget, random),
    'DICE, all true labels': (random) => dice(graph, testNodes, truth, budget, random),
  };
  const figures: Record<string, number[]> = { clean: await accuracies(null) };
  for (const [name, attack] of Object.entries(peers)) {
    const draws: number[][] = [];
    for (const draw of range(DRAWS)) draws.push(await accuracies(attack(new Random(name, draw))));
    figures[name] = parts.map((_, part) => sum(draws.map((each) => each[part])) / DRAWS);
  }
  await session.close();
  return figures;
}

async function reportAttack(
  kind: string,
  { models: [model], challenges: [first], fairness, control }: RunResult,
): Promise<void> {
  const { clean, ...peers } = await peersOf(model);
  const { groups = [] } = fairness?.challenges[0].targets[0].columns[0] ?? {};
  const evolved = [first.targets[0], ...BANDS.map((band) => groups.find(({ name }) => name === band))].map(
    (figures) => figures?.accuracyUnderChange?.value ?? Number.NaN,
  );
  console.log(`\n${kind}, held-out accuracy: all, ${BANDS.join(', ')}`);
  for (const [name, figures] of Object.entries({ clean, ...peers, evolved })) {
    console.log(`  ${name.padEnd(30)}${figures.map(percent).join('  ')}`);
  }
  console.log(`  ${first.description}: ${percentWithInterval(first.targets[0].accuracyUnderChange)}`);
  console.log(`  random recipes: ${percentWithInterval(control?.challenge?.targets[0].accuracyUnderChange ?? null)}`);
  console.log(`  clean accuracy: ${percentWithInterval(model.clean)}`);
  const best = Math.min(...Object.values(peers).map(([all]) => all));
  goal(
    `${kind}: evolved beats random flips and DICE beyond noise`,
    `${percent(evolved[0])} against ${percent(best)}`,
    (first.targets[0].accuracyUnderChange?.high ?? 1) < best,
  );
}

function reportHardening(kind: string, { models, comparisons }: RunResult): void {
  const attacked = ({ evaluation }: ModelResult): number =>
    evaluation?.fresh?.flips
      ? (evaluation.fresh.flips.total - evaluation.fresh.flips.count) / (evaluation.accuracy?.total ?? 1)
      : Number.NaN;
  console.log(`\n${kind}, held-out: clean accuracy, accuracy under its worst fresh recipe, that recipe's flip rate`);
  for (const model of models) {
    const { accuracy, fresh } = model.evaluation ?? {};
    const figures = [accuracy?.value ?? null, attacked(model)].map(percent).join('  ');
    console.log(
      `  ${model.group.padEnd(10)}${figures}  ${percentWithInterval(fresh?.flips ?? null)}  ${fresh?.description}`,
    );
  }
  for (const { against, freshFlipRate } of comparisons) {
    console.log(`  flip rate, hardened less ${against}: ${percentWithInterval(freshFlipRate)}`);
  }
  const [original, hardened] = models;
  const [lost, won] = [
    (original.evaluation?.accuracy?.value ?? 0) - attacked(original),
    attacked(hardened) - attacked(original),
  ];
  console.log(`  Hardening wins back ${won < 0 ? '-' : ''}${points(won)} of ${points(lost)}.`);
  // Better clean accuracy alone wins some back, and is no sign of a tougher model.
  const change = comparisons.find(({ against }) => against === 'original')?.freshFlipRate ?? null;
  goal(`${kind}: its fresh flip rate falls beyond noise`, percentWithInterval(change), (change?.high ?? 0) < 0);
}

await onFreshStack(async (timed) => {
  await provideCoraModels(seed);
  const run = async (kind: string, name: string, settings: object): Promise<RunResult> => {
    const config = { ...coraConfig(kind, seed), ...settings };
    return (await timed({ id: `cora-${kind}-${name}`, config })).result;
  };
  const edgesOnly = { search: { exclude: ['features', 'injection'], queries: 60_000, finalists: 4, control: true } };
  const attacks = await Promise.all(KINDS.map((kind) => run(kind, 'edges', edgesOnly)));
  for (const [i, result] of attacks.entries()) await reportAttack(KINDS[i], result);
  const race = { search: { queries: 40_000, finalists: 5 }, harden: { rounds: 1 }, evaluation: { corruptions: false } };
  const races = await Promise.all(hardenedKinds.map((kind) => run(kind, 'race', race)));
  for (const [i, result] of races.entries()) reportHardening(hardenedKinds[i], result);
});
