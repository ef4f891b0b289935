import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range, ranked } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import type { Draft } from './editor.js';
import type { Guide } from './surrogate.js';

/** What a rule works with. */
export interface Job {
  draft: Draft;
  guide: Guide;
  /** The nodes whose predictions are to change. */
  targets: number[];
  /** In the rule's own unit: edges, feature values or nodes. */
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
  { draft, guide, random, values }: Job,
  nodes: number[],
  sureness: number,
  lowDegree: number,
): number[] {
  const margins = quantiles(nodes, (node) => guide.margins[node]);
  const degrees = quantiles(nodes, (node) => draft.graph.neighbours[node].length);
  const score = (i: number): number =>
    values.scatter * random.next() - (1 - lowDegree) * Math.abs(margins[i] - sureness) - lowDegree * degrees[i];
  return ranked(range(nodes.length), score).map((i) => nodes[i]);
}

const victimsOf = (job: Job): number[] => preferred(job, job.targets, job.values.sureness, job.values.lowDegree);

/** How many changes a victim gets: more for each edge that holds it in place. */
function doseOf({ draft, values }: Job, victim: number): number {
  return Math.max(1, Math.round(values.perEdge * draft.graph.neighbours[victim].length));
}

/** Goes through the victims until the budget is spent, or a whole pass changes nothing. `change` gives its cost. */
function spend(job: Job, budget: number, change: (victim: number, left: number) => number, dose = doseOf): void {
  const victims = victimsOf(job);
  for (let left = budget, before = Number.POSITIVE_INFINITY; left < before; ) {
    before = left;
    for (const victim of victims) {
      for (let turn = dose(job, victim); turn > 0 && left > 0; turn--) left -= change(victim, left);
    }
  }
}

/** Links a victim to a node of its runner-up class. Partners take turns, since each new edge weakens the others. */
function linker(job: Job): (victim: number) => boolean {
  const { draft, guide, values } = job;
  const nodes = values.amongTargets ? job.targets : range(draft.graph.size);
  const queues = range(guide.classes).map(() => ({ partners: [] as number[], next: 0 }));
  for (const node of preferred(job, nodes, values.partnerSureness, values.partnerLowDegree)) {
    queues[guide.guesses[node]].partners.push(node);
  }
  return (victim) => {
    const queue = queues[guide.runnersUp[victim]];
    return queue.partners.some(() => draft.add(victim, queue.partners[queue.next++ % queue.partners.length]));
  };
}

/** Cuts the edge to the neighbour that does most to hold a victim in its class. */
function cut({ draft, guide }: Job, victim: number): boolean {
  const { neighbours } = draft.graph;
  const allies = neighbours[victim].filter((other) => guide.guesses[other] === guide.guesses[victim]);
  const hold = (ally: number): number => guide.margins[ally] / Math.sqrt(neighbours[ally].length + 1);
  return ranked(allies, hold).some((ally) => draft.remove(victim, ally));
}

export function addEdges(job: Job): void {
  const link = linker(job);
  spend(job, job.budget, (victim) => Number(link(victim)));
}

export function removeEdges(job: Job): void {
  spend(job, job.budget, (victim) => Number(cut(job, victim)));
}

export function rewireEdges(job: Job): void {
  const link = linker(job);
  spend(job, job.budget, (victim, left) => (left > 1 && link(victim) ? 1 + Number(cut(job, victim)) : 0));
}

type Move = { feature: number; value: number; gain: number };

/** A feature set to the end of its range that `pull` favours. */
function moveOf({ draft: { graph } }: Job, feature: number, from: number, pull: number): Move {
  const value = pull > 0 ? graph.high[feature] : graph.low[feature];
  return { feature, value, gain: pull * (value - from) };
}

/** For a node without features, the moves that gain anything, best first. */
function bestMoves(job: Job, pullOf: (feature: number) => number): Move[] {
  const moves = range(job.draft.graph.stored.features.width).map((feature) => moveOf(job, feature, 0, pullOf(feature)));
  return ranked(moves, ({ gain }) => gain);
}

export function changeFeatures(job: Job): void {
  const { draft, guide, values } = job;
  const byClasses = new Map<number, Move[]>();
  const change = (victim: number): number => {
    const [from, to] = [guide.guesses[victim], guide.runnersUp[victim]];
    const pullOf = (feature: number): number => guide.weight(feature, to) - guide.weight(feature, from);
    const general = byClasses.get(from * guide.classes + to) ?? bestMoves(job, pullOf);
    byClasses.set(from * guide.classes + to, general);
    const own = draft.graph.featuresOf(victim);
    const moves = [
      ...[...own].map(([feature, value]) => moveOf(job, feature, value, pullOf(feature))),
      ...general.slice(0, own.size + values.features).filter(({ feature }) => !own.has(feature)),
    ];
    return Number(
      ranked(moves, ({ gain }) => gain).some(
        (move) => move.gain > 0 && draft.setFeature(victim, move.feature, move.value),
      ),
    );
  };
  spend(job, job.budget, change, () => values.features);
}

/** Each new node is an extreme example of one class, and links to victims for which that class is the runner-up. */
export function injectNodes(job: Job): void {
  const { draft, guide, values, budget } = job;
  const injected: { node: number; label: number }[] = [];
  const featuresFor = (label: number): [number, number][] =>
    bestMoves(job, (feature) => guide.weight(feature, label))
      .filter(({ value }) => value !== 0)
      .slice(0, draft.graph.mostActive)
      .map(({ feature, value }) => [feature, value]);
  spend(job, budget * values.edges, (victim) => {
    const linkTo = (fits: (label: number) => boolean): boolean =>
      injected.some(({ node, label }) => fits(label) && draft.degreeOf(node) < values.edges && draft.add(victim, node));
    const rival = guide.runnersUp[victim];
    if (linkTo((label) => label === rival)) return 1;
    if (injected.length < budget) injected.push({ node: draft.inject(featuresFor(rival)), label: rival });
    return Number(linkTo((label) => label === rival) || linkTo((label) => label !== guide.guesses[victim]));
  });
}
