import { searchNames } from '../core/run/search-names.js';
import { passesClean, samplesOf } from '../core/samples/target.js';
import { isNearAny } from '../core/search/neighbours.js';
import { uniqueBy } from '../core/util/arrays.js';
import type { Case } from '../core/verdict/cases.js';
import type { Evidence, JudgedCase } from '../core/verdict/checks.js';
import { casesAgainst } from '../db/cases.js';
import type { RunRecord } from './record.js';

export interface ModelEvidence extends Evidence {
  cases: (Case & JudgedCase)[];
}

function perSampleCase({ perSample, models }: RunRecord, place: number): JudgedCase | undefined {
  const searched = perSample?.byTarget[place];
  if (!perSample || !searched) return undefined;
  const { baseline } = models[place];
  const flips = new Map(searched.map(({ sample, flip }) => [sample, flip?.prediction]));
  const samples = samplesOf(baseline, 'held-out', 0).slice(0, perSample.samples);
  const predictions = samples.map((sample) => flips.get(sample) ?? baseline.predictions[sample]);
  const passed = samples.map((sample) => flips.get(sample) === undefined && passesClean(baseline, sample));
  return {
    id: 'per-sample',
    description: 'Search for a change to each sample',
    isChallenge: true,
    outcomes: { samples, predictions, passed, fidelities: samples.map(() => 1) },
  };
}

/** Everything that the run has measured on one model's held-out samples, less what a person has rejected. */
export function evidenceOf(record: RunRecord, place: number): ModelEvidence {
  const { hash, baseline, scores, extraCases, group } = record.models[place];
  const rejected = record.reviews.filter(({ decision }) => decision === 'reject');
  const against = (names: string[]): Case[] =>
    casesAgainst(
      hash,
      names.flatMap((name) => record.searches.get(name) ?? []),
    );
  const own = group === 'original' ? against([searchNames.round(1)]) : [];
  // Models are compared under the challenges of all of them, once they have met those.
  const challenges = new Set(scores?.pooled ?? own.map(({ id }) => id));
  const unwanted = rejected.map(({ recipe }) => recipe);
  const further = (extraCases?.further ?? []).filter(
    ({ recipe }) => !isNearAny(recipe, unwanted, record.prepared?.operators ?? []),
  );
  const cases = uniqueBy([...against([...record.searches.keys()]), ...(scores?.met ?? []), ...further], ({ id }) => id)
    .filter(({ id }) => !rejected.some(({ challenge }) => challenge === id))
    .map((each) => ({ ...each, gatedOut: extraCases?.gatedOut[each.id], isChallenge: challenges.has(each.id) }));
  return { baseline, cases, perSample: perSampleCase(record, place) };
}
