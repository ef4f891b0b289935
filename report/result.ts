import { conditionsOf } from '../core/recipes/conditions-summary.js';
import type { Challenge, ModelResult, RoundResult, RunResult } from '../core/result/schema.js';
import { NO_VERDICT, type Verdict } from '../core/result/sign-off.js';
import { searchNames } from '../core/run/search-names.js';
import { flipsOf, queriesOf } from '../core/samples/outcomes.js';
import { type Baseline, cleanAccuracy } from '../core/samples/target.js';
import type { GenerationSummary } from '../core/search/scheduler.js';
import { bootstrapRatioDifference } from '../core/statistics/index.js';
import { sum } from '../core/util/arrays.js';
import { hashOf } from '../core/util/hash.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Confirmation, Evaluation } from '../db/kinds.js';
import { domainNamed } from '../domains/index.js';
import { taskOf } from '../tasks/index.js';
import { changedMetrics } from '../tasks/metrics.js';
import { nextStepOf, notProvenBy } from './advice.js';
import { benchmarkFigures } from './benchmark-figures.js';
import { checkRequirements, decidingCheck } from './checks.js';
import { curvesOf } from './curves.js';
import { diagnosisOf, diagnosisVerdict } from './diagnosis.js';
import { evidenceOf, type ModelEvidence } from './evidence.js';
import { fairnessOf, fairnessVerdict } from './fairness.js';
import { familyFigures } from './families.js';
import { furtherRunSentences, furtherRunsIn } from './further-runs.js';
import { perSampleResults, perSampleVerdict } from './per-sample.js';
import type { RunRecord, SearchRecord } from './record.js';
import { evaluationOf, judged, matrixOf, trainingOf } from './reviewed.js';
import { runFactsOf } from './run-facts.js';
import { findingsOf } from './summary.js';
import { againstRandom, retrainingOf } from './verdict.js';
import { worstFiguresOf } from './worst-case.js';

const REGAINED_SHARE = 0.9;

async function modelResults(
  record: RunRecord,
  evidence: ModelEvidence[],
  evaluation: Evaluation | null,
  store: ArtifactStore,
): Promise<ModelResult[]> {
  const { models } = record;
  const results = models.map(
    async ({ group, trainedBy, baseline, measures, trainings }, place): Promise<ModelResult> => {
      const { target } = baseline;
      const { view, encoding, model } = target;
      const clean = target.unlabelled ? null : cleanAccuracy(baseline);
      const figures = evaluation?.models[place] ?? null;
      const total = (key: 'steps' | 'seconds' | 'selectionQueries'): number => sum(trainings.map((each) => each[key]));
      return {
        name: group === 'original' ? target.name : `${models[0].baseline.target.name}-${group}`,
        group,
        arm: group === 'original' ? null : group === 'hardened' ? (trainedBy ?? 'evolved') : group,
        file: await store.modelPath(model),
        sha256: model.files[model.main],
        preprocessing: { description: domainNamed(target.domain).preprocess.describe(view, encoding), view, encoding },
        scores: target.scores,
        classNames: target.classNames,
        cleanAccuracy: clean?.value ?? null,
        clean,
        metrics: target.unlabelled ? {} : taskOf(target).metrics(baseline),
        byClass: target.unlabelled ? undefined : taskOf(target).byClass?.(baseline),
        ...worstFiguresOf(record, place, evidence[place]),
        diagnosis: diagnosisOf(record, place),
        measures,
        freshFlipRate: figures ? (figures.fresh?.flips?.value ?? 0) : null,
        corruptionAccuracy: figures?.corruptions?.main?.value ?? null,
        evaluation: figures,
        training:
          group === 'original'
            ? null
            : { steps: total('steps'), seconds: total('seconds'), selectionQueries: total('selectionQueries') },
      };
    },
  );
  return Promise.all(results);
}

function queriesToRegain(history: GenerationSummary[], before: SearchRecord | undefined): number | null {
  const former = before?.history.at(-1)?.bestFlipRate;
  if (!former) return null;
  return history.find(({ bestFlipRate }) => bestFlipRate >= REGAINED_SHARE * former)?.queries ?? null;
}

function challengesOf({ prepared }: RunRecord, search: SearchRecord | undefined): Challenge[] {
  const synthetic = new Set(prepared?.operators.filter((spec) => spec.synthetic).map(({ name }) => name));
  return (search?.collection ?? []).map(({ challenge }) => ({
    ...challenge,
    synthetic: challenge.recipe.steps.some(({ operator }) => synthetic.has(operator)),
  }));
}

function withMetrics(challenges: Challenge[], { rounds, originals }: RunRecord): Challenge[] {
  if (challenges.length === 0 || taskOf(originals[0].target).classes) return challenges;
  return challenges.map((challenge, place) => ({
    ...challenge,
    metrics: rounds[0].search.collection[place].outcomes.map((each, target) => changedMetrics(each, originals[target])),
  }));
}

function roundResults(record: RunRecord): RoundResult[] {
  const { rounds } = record;
  return rounds.map(({ start, search }, i) => ({
    round: i + 1,
    swappedIn: start.swap?.name ?? null,
    generations: search.history.length,
    queries: search.queries,
    challenges: challengesOf(record, search),
    queriesToRegain: queriesToRegain(search.history, rounds[i - 1]?.search),
    training: trainingOf(rounds[i]),
  }));
}

/** Over all the targets together, with each sample's results kept side by side. */
function pooledFlips({ outcomes }: Confirmation, baselines: Baseline[]): ReturnType<typeof flipsOf> {
  const flips = outcomes.map((each, target) => flipsOf(each, baselines[target]));
  const pooled = (key: 'hits' | 'eligible'): number[] =>
    flips[0][key].map((_, i) => sum(flips.map((each) => each[key][i])));
  return { hits: pooled('hits'), eligible: pooled('eligible'), clusters: flips[0].clusters };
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
  const { prepared, originals, searches, rounds, models, evaluation, roundMatrix } = record;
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
      curves: sum(record.sweeps.map(({ queries }) => queries)),
      verdict: sum(models.map(({ extraCases }) => extraCases?.queries ?? 0)),
      diagnosis: sum(models.map(({ diagnosis }) => diagnosis?.queries ?? 0)),
      hunt: sum(record.perSample?.byTarget.flat().map(({ queries }) => queries) ?? []),
      training: sum(models.flatMap(({ trainings }) => trainings.map(({ selectionQueries }) => selectionQueries))),
      evaluation: sum(fresh.map(({ queries }) => queries)) + (evaluation?.queries ?? 0) + (roundMatrix?.queries ?? 0),
      measures: measureQueries(record),
    },
    searchSeconds: sum(roundSearches.map(({ seconds }) => seconds)),
  };
}

/** Covers recipes, predictions and counts, and no floating-point score, time or id. */
function digestOf({ perSample, searches, models, rounds, evaluation }: RunRecord): string {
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
    hunt: perSample?.byTarget.map((results) =>
      results.map(({ queries, flip }) => [queries, flip?.change, flip?.prediction]),
    ),
    evaluation: evaluation?.models.map(({ fresh, attack, corruptions }) => [
      fresh?.recipe,
      fresh?.flips?.count,
      attack?.queries,
      corruptions?.cases.map(({ accuracy }) => accuracy.map((share) => Math.round(share * corruptions.samples))),
    ]),
  });
}

function verdictOf(record: RunRecord, evidence: ModelEvidence[], figures: RunResult, further: RunResult[]): Verdict {
  const { config } = record.run.request;
  const outcome = checkRequirements(record, evidence, figures, further);
  const deciding = figures.models.find(({ name }) => name === decidingCheck(outcome)?.model);
  const model = (deciding ?? figures.models.at(0))?.name ?? null;
  const result = { ...figures, verdict: { ...figures.verdict, ...outcome, model } };
  return {
    ...result.verdict,
    summary: [
      findingsOf,
      diagnosisVerdict,
      retrainingOf,
      furtherRunSentences,
      againstRandom,
      perSampleVerdict,
      fairnessVerdict,
    ].flatMap((part) => part(result)),
    nextStep: nextStepOf(result, config),
    notProven: notProvenBy(result, config),
  };
}

/** A run's result so far: complete for a finished run, and whatever is settled for any other. */
export async function resultOf(record: RunRecord, store: ArtifactStore, further: RunResult[] = []): Promise<RunResult> {
  const { run, prepared, rounds } = record;
  const { config } = run.request;
  const evidence = record.models.map((_, place) => evidenceOf(record, place));
  const evaluation = evaluationOf(record, evidence);
  const models = await modelResults(record, evidence, evaluation, store);
  const first: SearchRecord | undefined = rounds[0]?.search;
  const challenges = challengesOf(record, first);
  const task = taskOf(prepared?.targets[0] ?? config);
  const unlabelled = prepared?.targets[0].unlabelled ?? false;
  const result: RunResult = {
    ...runFactsOf(record),
    verdict: NO_VERDICT,
    task: task.name,
    flipDefinition: task.flipDefinition?.(unlabelled),
    unlabelled,
    conditions: prepared && conditionsOf(config, prepared.operators),
    digest: digestOf(record),
    data: prepared?.data ?? null,
    models,
    challenges: withMetrics(challenges, record),
    families: familyFigures(record, challenges),
    curves: curvesOf(
      record,
      models.map(({ name }) => name),
    ),
    perSample: perSampleResults(record.perSample, record.originals, config.search.queriesPerSample, config.seed),
    control: controlResult(record),
    rounds: config.harden ? roundResults(record) : [],
    matrix: matrixOf(record),
    comparisons: evaluation?.comparisons.map((stored) => judged(stored, record, evidence)) ?? [],
    ...(further.length > 0 && { furtherRuns: furtherRunsIn(further) }),
    fairness: fairnessOf(record),
    benchmark: benchmarkFigures(first?.collection ?? [], record.originals, first?.queries ?? 0),
    cost: costOf(record),
    promotion: record.promotion,
    versions: prepared?.versions ?? {},
  };
  return { ...result, verdict: verdictOf(record, evidence, result, further) };
}
