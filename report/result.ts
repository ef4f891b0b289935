import { sum } from '../core/collections.js';
import type { GenerationSummary } from '../core/evolution/search.js';
import { hashOf } from '../core/hash.js';
import { flipsOf, queriesOf } from '../core/outcomes.js';
import type { ModelResult, RoundResult, RunResult } from '../core/result.js';
import { bootstrapRatioDifference, rate } from '../core/statistics/index.js';
import { type Baseline, isRight } from '../core/target.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { searchNames } from '../db/searches.js';
import type { Confirmation } from '../db/steps.js';
import { domainNamed } from '../domains/index.js';
import { benchmarkFigures } from './benchmark-figures.js';
import { fairnessOf, fairnessVerdict } from './fairness.js';
import { perSampleResults, perSampleVerdict } from './per-sample.js';
import type { RunRecord, SearchRecord } from './record.js';
import { runFactsOf } from './run-facts.js';
import { taskResultOf } from './tasks/result.js';
import { verdictOf } from './verdict.js';

const REGAINED_SHARE = 0.9;

async function modelResults({ models, evaluation }: RunRecord, store: ArtifactStore): Promise<ModelResult[]> {
  const results = models.map(async ({ group, baseline, measures, trainings }, place): Promise<ModelResult> => {
    const { target, labels } = baseline;
    const { view, encoding, model } = target;
    const clean = rate(labels.filter((_, sample) => isRight(baseline, sample)).length, labels.length);
    const figures = evaluation?.models[place] ?? null;
    const total = (key: 'steps' | 'seconds' | 'selectionQueries'): number => sum(trainings.map((each) => each[key]));
    return {
      name: group === 'original' ? target.name : `${models[0].baseline.target.name}-${group}`,
      group,
      file: await store.modelPath(model),
      sha256: model.files[model.main],
      preprocessing: { description: domainNamed(target.domain).describeInput(view, encoding), view, encoding },
      scores: target.scores,
      classNames: target.classNames,
      cleanAccuracy: clean?.value ?? 0,
      clean,
      measures,
      freshFlipRate: figures ? (figures.fresh?.flips?.value ?? 0) : null,
      corruptionAccuracy: figures?.corruptions?.main?.value ?? null,
      evaluation: figures,
      training:
        group === 'original'
          ? null
          : { steps: total('steps'), seconds: total('seconds'), selectionQueries: total('selectionQueries') },
    };
  });
  return Promise.all(results);
}

function queriesToRegain(history: GenerationSummary[], before: SearchRecord | undefined): number | null {
  const former = before?.history.at(-1)?.bestFlipRate;
  if (!former) return null;
  return history.find(({ bestFlipRate }) => bestFlipRate >= REGAINED_SHARE * former)?.queries ?? null;
}

function roundResults({ rounds }: RunRecord): RoundResult[] {
  return rounds.map(({ start, search, end }, i) => ({
    round: i + 1,
    swappedIn: start.swap?.name ?? null,
    generations: search.history.length,
    queries: search.queries,
    challenges: search.collection.map(({ challenge }) => challenge),
    queriesToRegain: queriesToRegain(search.history, rounds[i - 1]?.search),
    training: end?.training ?? null,
  }));
}

/** Over all the targets together, with each sample's results kept side by side. */
function pooledFlips({ outcomes }: Confirmation, baselines: Baseline[]): ReturnType<typeof flipsOf> {
  const flips = outcomes.map((each, target) => flipsOf(each, baselines[target]));
  const pooled = (key: 'hits' | 'eligible'): number[] =>
    flips[0][key].map((_, i) => sum(flips.map((each) => each[key][i])));
  return { hits: pooled('hits'), eligible: pooled('eligible') };
}

function controlResult({ searches, rounds, originals, run }: RunRecord): RunResult['control'] {
  const control = searches.get(searchNames.control);
  if (!control) return null;
  const [ours, theirs] = [rounds[0].search, control].map(
    ({ collection }) => collection[0] && pooledFlips(collection[0], originals),
  );
  return {
    queries: control.queries,
    challenge: control.confirmations[0]?.challenge ?? null,
    difference: ours && theirs ? bootstrapRatioDifference(ours, theirs, run.request.config.seed) : null,
  };
}

/** The domain's own figures cost a further pass over their samples. */
function measureQueries({ models, searches, evaluation }: RunRecord): number {
  const lists = [
    ...models.map(({ measures }) => measures),
    ...[...searches.values()].flatMap(({ confirmations }) =>
      confirmations.flatMap(({ challenge }) => challenge.measures),
    ),
    ...(evaluation?.models.map(({ fresh }) => fresh?.measures ?? []) ?? []),
  ];
  return sum(lists.map((measures) => Math.max(0, ...measures.map(({ samples }) => samples))));
}

function costOf(record: RunRecord): RunResult['cost'] {
  const { prepared, originals, searches, rounds, models, evaluation, crossed } = record;
  const all = [...searches.values()];
  const roundSearches = rounds.map(({ search }) => search);
  const control = searches.get(searchNames.control);
  const fresh = all.filter((search) => search !== control && !roundSearches.includes(search));
  const confirming = all.flatMap(({ confirmations }) =>
    confirmations.flatMap(({ outcomes, subgroups }) => [...outcomes.map(queriesOf), subgroups?.queries ?? 0]),
  );
  return {
    queries: {
      clean: (prepared?.probeQueries ?? 0) + sum(originals.map(({ keys }) => keys.length)),
      search: sum(roundSearches.map(({ queries }) => queries)),
      control: control?.queries ?? 0,
      finalists: sum(all.map(({ finalistQueries }) => finalistQueries)),
      confirmation: sum(confirming) + sum(rounds.map(({ end }) => end?.queries ?? 0)),
      hunt: sum(record.hunt?.hunted.flat().map(({ queries }) => queries) ?? []),
      training: sum(models.flatMap(({ trainings }) => trainings.map(({ selectionQueries }) => selectionQueries))),
      evaluation: sum(fresh.map(({ queries }) => queries)) + (evaluation?.queries ?? 0) + (crossed?.queries ?? 0),
      measures: measureQueries(record),
    },
    searchSeconds: sum(roundSearches.map(({ seconds }) => seconds)),
  };
}

/** Covers recipes, predictions and counts, and no floating-point score, time or id. */
function digestOf({ hunt, searches, models, rounds, evaluation }: RunRecord): string {
  return hashOf({
    clean: models.map(({ baseline }) => baseline.predictions),
    kept: rounds.map(({ end }) => end?.training.kept),
    searches: Object.fromEntries(
      [...searches].map(([name, { history, confirmations }]) => [
        name,
        {
          history: history.map(({ queries, bestRecipe, niches }) => [queries, bestRecipe, niches]),
          challenges: confirmations.map(({ challenge, outcomes }) => [
            challenge.recipe,
            outcomes.map(({ predictions }) => predictions),
          ]),
        },
      ]),
    ),
    hunt: hunt?.hunted.map((hunted) => hunted.map(({ queries, flip }) => [queries, flip?.way, flip?.prediction])),
    evaluation: evaluation?.models.map(({ fresh, attack, corruptions }) => [
      fresh?.recipe,
      fresh?.flips?.count,
      attack?.queries,
      corruptions?.cases.map(({ accuracy }) => accuracy.map((share) => Math.round(share * corruptions.samples))),
    ]),
  });
}

export async function resultOf(record: RunRecord, store: ArtifactStore): Promise<RunResult> {
  if (record.tasks) return taskResultOf(record, record.tasks, store);
  const { run, prepared, rounds, evaluation } = record;
  const { config } = run.request;
  const first: SearchRecord | undefined = rounds[0]?.search;
  const result: RunResult = {
    ...runFactsOf(record),
    verdict: [],
    digest: digestOf(record),
    data: prepared?.data ?? null,
    models: await modelResults(record, store),
    challenges: first?.collection.map(({ challenge }) => challenge) ?? [],
    perSample: perSampleResults(
      record.hunt,
      record.originals.map(({ target }) => target.name),
      config.search.queriesPerSample,
      config.seed,
    ),
    control: controlResult(record),
    rounds: config.harden ? roundResults(record) : [],
    matrix: record.crossed?.matrix ?? null,
    comparisons: evaluation?.comparisons ?? [],
    fairness: fairnessOf(record),
    benchmark: benchmarkFigures(first?.collection ?? [], record.originals, first?.queries ?? 0),
    cost: costOf(record),
    versions: prepared?.versions ?? {},
  };
  return { ...result, verdict: [...verdictOf(result), ...perSampleVerdict(result), ...fairnessVerdict(result)] };
}

/** A run's result so far: complete for a finished run, and whatever is settled for any other. */
