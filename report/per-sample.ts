import type { PerSample, RunResult } from '../core/result/schema.js';
import { type Baseline, clustersOf, samplesOf } from '../core/samples/target.js';
import type { PerSampleResult } from '../core/search/per-sample/search.js';
import { bootstrapRatio, shareOf } from '../core/statistics/index.js';
import { range, sum } from '../core/util/arrays.js';
import { count, percentWithInterval } from '../core/util/format.js';
import { kinds } from '../db/kinds.js';
import type { StoredResults } from '../db/results.js';
import type { Table } from './tables.js';
import { tableOf } from './tables.js';
import { wordsOf } from './words.js';

/** A finished per-sample search. `byTarget` has, for each target, those of the `samples` that it gets right when clean. */
export interface PerSampleRecord {
  samples: number;
  byTarget: (PerSampleResult & { sample: number })[][];
}

export async function readPerSample(results: StoredResults, targets: number): Promise<PerSampleRecord | null> {
  const plan = await results.get(kinds.perSamplePlan);
  if (!plan || (await results.countLike(kinds.perSamplePart(0))) < plan.parts.length) return null;
  const parts = await results.series(kinds.perSamplePart, 0);
  const resultsOf = (wanted: number): PerSampleRecord['byTarget'][number] =>
    plan.parts.flatMap(({ target, samples }, part) =>
      target === wanted ? samples.map((sample, i) => ({ sample, ...parts[part][i] })) : [],
    );
  return { samples: plan.samples, byTarget: range(targets).map(resultsOf) };
}

export function perSampleResults(
  record: PerSampleRecord | null,
  baselines: Baseline[],
  most: number,
  seed: number,
): PerSample[] {
  if (!record) return [];
  return record.byTarget.map((searched, target) => {
    const baseline = baselines[target];
    const tried = samplesOf(baseline, 'held-out', 0).slice(0, record.samples);
    const unbroken = new Set(searched.filter(({ flip }) => flip === null).map(({ sample }) => sample));
    const clusters = clustersOf(
      baseline,
      searched.map(({ sample }) => sample),
    );
    const spent = searched.map(({ queries }) => queries);
    const flipped = searched.map(({ flip }) => Number(flip !== null));
    const needed = spent.filter((_, i) => flipped[i]).sort((a, b) => a - b);
    return {
      model: baseline.target.name,
      alreadyWrong: record.samples - searched.length,
      flips: shareOf(flipped, clusters),
      worstCaseAccuracy: shareOf(
        tried.map((sample) => unbroken.has(sample)),
        clustersOf(baseline, tried),
      ),
      queries: sum(spent),
      queriesPerSample: most,
      queriesPerFlip: bootstrapRatio({ hits: spent, eligible: flipped, clusters }, seed),
      medianQueries: needed[(needed.length - 1) >> 1] ?? null,
    };
  });
}

function costOfAFlip({ queriesPerFlip: cost }: PerSample): string {
  return cost ? `${cost.value.toFixed(1)} (${cost.low.toFixed(1)} to ${cost.high.toFixed(1)})` : 'n/a';
}

export function perSampleTable({ perSample, unlabelled }: RunResult): Table {
  return tableOf(perSample, {
    Model: ({ model }) => model,
    [wordsOf({ unlabelled }).keptAtWorst]: ({ worstCaseAccuracy }) => percentWithInterval(worstCaseAccuracy),
    Flipped: ({ flips }) => percentWithInterval(flips),
    Of: ({ flips }) => count(flips?.total ?? 0),
    [unlabelled ? 'No clean answer' : 'Already wrong']: ({ alreadyWrong }) => count(alreadyWrong),
    'Queries per flip': costOfAFlip,
    'Median queries': ({ medianQueries }) => (medianQueries === null ? 'n/a' : count(medianQueries)),
  });
}

export function perSampleVerdict({ perSample, unlabelled }: RunResult): string[] {
  const { answers, flip } = wordsOf({ unlabelled });
  return perSample.map(
    (each) =>
      `With a change for each sample, found in at most ${count(each.queriesPerSample)} queries, ${percentWithInterval(each.flips)} ` +
      `of the ${answers} of ${each.model} ${flip}` +
      (unlabelled ? '.' : `, which leaves a worst-case accuracy of ${percentWithInterval(each.worstCaseAccuracy)}.`),
  );
}
