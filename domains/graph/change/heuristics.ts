import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range, ranked } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import type { GraphEditor } from './editor.js';
import type { Surrogate } from './surrogate.js';

/** What an operator works with. */
export interface OperatorInput {
  editor: GraphEditor;
  surrogate: Surrogate;
  /** The nodes whose predictions are to change. */
  targets: number[];
  /** In the operator's own unit: edges, feature values or nodes. */
  budget: number;
  values: ParameterValues;
  random: Random;
}

/** Each node's place among these, 0 to 1; equal values share one. */
function quantiles(nodes: number[], measure: (node: number) => number): number[] {
  const values = nodes.map(measure);
  const firstPlace = new Map<number, number>();
  for (const [place, value] of values.toSorted((a, b) => a - b).entries()) {
    if (!firstPlace.has(value)) firstPlace.set(value, place);
  }
  return values.map((value) => (firstPlace.get(value) as number) / nodes.length);
}

/** Nodes in the order of a blend: a margin near the quantile `sureness`, and a low degree. */
function preferred(
  { editor, surrogate, random, values }: OperatorInput,
  nodes: number[],
  sureness: number,
  lowDegree: number,
): number[] {
  const margins = quantiles(nodes, (node) => surrogate.margins[node]);
  const degrees = quantiles(nodes, (node) => editor.graph.neighbours[node].length);
  const score = (i: number): number =>
    values.scatter * random.next() - (1 - lowDegree) * Math.abs(margins[i] - sureness) - lowDegree * degrees[i];
  return ranked(range(nodes.length), score).map((i) => nodes[i]);
}

const victimsOf = (input: OperatorInput): number[] =>
  preferred(input, input.targets, input.values.sureness, input.values.lowDegree);

/** How many changes a victim gets: more for each edge that holds it in place. */
function changesFor({ editor, values }: OperatorInput, victim: number): number {
  return Math.max(1, Math.round(values.perEdge * editor.graph.neighbours[victim].length));
}

/** Goes through the victims until the budget is spent, or a whole pass changes nothing. `change` gives its cost. */
function spend(
  input: OperatorInput,
  budget: number,
  change: (victim: number, left: number) => number,
  changes = changesFor,
): void {
  const victims = victimsOf(input);
  for (let left = budget, before = Number.POSITIVE_INFINITY; left < before; ) {
    before = left;
    for (const victim of victims) {
      for (let turn = changes(input, victim); turn > 0 && left > 0; turn--) left -= change(victim, left);
    }
  }
}

/** Links a victim to a node of its runner-up class. Partners take turns, since each new edge weakens the others. */
function linker(input: OperatorInput): (victim: number) => boolean {
  const { editor, surrogate, values } = input;
  const nodes = values.amongTargets ? input.targets : range(editor.graph.size);
  const queues = range(surrogate.classes).map(() => ({ partners: [] as number[], next: 0 }));
  for (const node of preferred(input, nodes, values.partnerSureness, values.partnerLowDegree)) {
    queues[surrogate.guesses[node]].partners.push(node);
  }
  return (victim) => {
    const queue = queues[surrogate.runnersUp[victim]];
    return queue.partners.some(() => editor.add(victim, queue.partners[queue.next++ % queue.partners.length]));
  };
}

/** Cuts the edge to the neighbour that does most to hold a victim in its class. */
function cut({ editor, surrogate }: OperatorInput, victim: number): boolean {
  const { neighbours } = editor.graph;
  const sameClass = neighbours[victim].filter((other) => surrogate.guesses[other] === surrogate.guesses[victim]);
  const hold = (other: number): number => surrogate.margins[other] / Math.sqrt(neighbours[other].length + 1);
  return ranked(sameClass, hold).some((other) => editor.remove(victim, other));
}

export function addEdges(input: OperatorInput): void {
  const link = linker(input);
  spend(input, input.budget, (victim) => Number(link(victim)));
}

export function removeEdges(input: OperatorInput): void {
  spend(input, input.budget, (victim) => Number(cut(input, victim)));
}

export function rewireEdges(input: OperatorInput): void {
  const link = linker(input);
  spend(input, input.budget, (victim, left) => (left > 1 && link(victim) ? 1 + Number(cut(input, victim)) : 0));
}

type Move = { feature: number; value: number; gain: number };

/** A feature set to the end of its range that `pull` favours. */
function moveOf({ editor: { graph } }: OperatorInput, feature: number, from: number, pull: number): Move {
  const value = pull > 0 ? graph.high[feature] : graph.low[feature];
  return { feature, value, gain: pull * (value - from) };
}

/** For a node without features, the moves that gain anything, best first. */
function bestMoves(input: OperatorInput, pullOf: (feature: number) => number): Move[] {
  const moves = range(input.editor.graph.stored.features.width).map((feature) =>
    moveOf(input, feature, 0, pullOf(feature)),
  );
  return ranked(moves, ({ gain }) => gain);
}

export function changeFeatures(input: OperatorInput): void {
  const { editor, surrogate, values } = input;
  const byClasses = new Map<number, Move[]>();
  const change = (victim: number): number => {
    const [from, to] = [surrogate.guesses[victim], surrogate.runnersUp[victim]];
    const pullOf = (feature: number): number => surrogate.weight(feature, to) - surrogate.weight(feature, from);
    const general = byClasses.get(from * surrogate.classes + to) ?? bestMoves(input, pullOf);
    byClasses.set(from * surrogate.classes + to, general);
    const own = editor.graph.featuresOf(victim);
    const moves = [
      ...[...own].map(([feature, value]) => moveOf(input, feature, value, pullOf(feature))),
      ...general.slice(0, own.size + values.features).filter(({ feature }) => !own.has(feature)),
    ];
    return Number(
      ranked(moves, ({ gain }) => gain).some(
        (move) => move.gain > 0 && editor.setFeature(victim, move.feature, move.value),
      ),
    );
  };
  spend(input, input.budget, change, () => values.features);
}

/** Each new node is an extreme example of one class, and links to victims for which that class is the runner-up. */
export function injectNodes(input: OperatorInput): void {
  const { editor, surrogate, values, budget } = input;
  const injected: { node: number; label: number }[] = [];
  const featuresFor = (label: number): [number, number][] =>
    bestMoves(input, (feature) => surrogate.weight(feature, label))
      .filter(({ value }) => value !== 0)
      .slice(0, editor.graph.mostActive)
      .map(({ feature, value }) => [feature, value]);
  spend(input, budget * values.edges, (victim) => {
    const linkTo = (fits: (label: number) => boolean): boolean =>
      injected.some(
        ({ node, label }) => fits(label) && editor.degreeOf(node) < values.edges && editor.add(victim, node),
      );
    const runnerUp = surrogate.runnersUp[victim];
    if (linkTo((label) => label === runnerUp)) return 1;
    if (injected.length < budget) injected.push({ node: editor.inject(featuresFor(runnerUp)), label: runnerUp });
    return Number(linkTo((label) => label === runnerUp) || linkTo((label) => label !== surrogate.guesses[victim]));
  });
}
