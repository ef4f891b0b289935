import { isDeepStrictEqual } from 'node:util';
import type { ModelConfig } from '../../core/config/schema.js';
import { isMeasured } from '../../core/recipes/gate.js';
import { flipsOf } from '../../core/samples/outcomes.js';
import type { Part } from '../../core/samples/parts.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import { type Baseline, canFlip, cleanAccuracy, cleanParts, type Target } from '../../core/samples/target.js';
import { type Rate, rateOf } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { domainNamed } from '../../domains/index.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { checkAccuracy } from '../../engine/prepare/clean-checks.js';
import type { Fields } from '../../files/json.js';
import { taskOf } from '../../tasks/index.js';
import { type Judged, joinJudged, judgeAll, roundedConfidence, truthAfter } from '../../tasks/judge.js';
import { changedMetrics } from '../../tasks/metrics.js';
import { type CollectedChallenge, challengeGate } from '../format/manifest.js';
import { checkSameClasses } from './class-mapping.js';
import type { ReplayContext } from './context.js';
import { marksOf } from './marks.js';
import type { ChallengeScores, ModelScores } from './result.js';
import type { CleanPass, SampleSet } from './sample-set.js';
import { fitToView, targetOf } from './target.js';

async function answersTo({ engine }: ReplayContext, target: Target, samples: unknown[]): Promise<unknown[]> {
  return engine.models.answers(target, await fitToView(target, samples));
}

/** Judges the clean samples against each list of truths, and without one against their own predictions. */
async function judgeClean(
  context: ReplayContext,
  target: Target,
  sampleSet: SampleSet,
  truthLists: (unknown[] | undefined)[],
): Promise<{ judged: Judged[]; margins: number[] }> {
  const task = taskOf(target);
  const slices = truthLists.map((): Judged[] => []);
  const margins: number[] = [];
  for (const places of slicesOf(range(sampleSet.labels.length), target)) {
    const answers = await answersTo(context, target, await sampleSet.clean(places));
    margins.push(...answers.map((answer) => roundedConfidence(task, answer)));
    for (const [list, truths] of truthLists.entries())
      slices[list].push(judgeAll(task, answers, truths && places.map((place) => truths[place])));
  }
  const judged = slices.map((all) => ({ ...joinJudged(all), labels: all.flatMap(({ labels }) => labels) }) as Judged);
  return { judged, margins };
}

/** A model that guesses has next to nothing to flip, and would pass any gate. `checked` is of the reference samples. */
function checkNotGuessing(
  { collection, sampleSet, reference, config }: ReplayContext,
  target: Target,
  checked: Judged,
): string | null {
  const advice = "In a replay, --detect finds a model's own preprocessing, and --set states it (mean=..., labels=...).";
  const varies = (values: unknown[]): boolean => values.some((value) => !isDeepStrictEqual(value, values[0]));
  if (sampleSet.unlabelled && !varies(checked.predictions) && varies(checked.labels)) {
    throw new UserError(
      `${target.name} gives the same answer for every stored sample, so no change could flip it. Check the model and its preprocessing. ${advice}`,
    );
  }
  const standIn = reference.unlabelled ? `The predictions of ${collection.model.name} stand in for the labels. ` : '';
  try {
    const warning = checkAccuracy({ target, ...checked }, { minAccuracy: config.data.minAccuracy });
    return warning && standIn + warning;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${standIn}${error.message} ${advice}`);
  }
}

/** For a change that leaves nothing to count, such as one that moves every found object out of the frame. */
const NO_RATE: Rate = { value: 0, low: 0, high: 1, count: 0, total: 1 };

async function scoreChallenge(
  context: ReplayContext,
  challenge: CollectedChallenge,
  clean: Baseline,
  selection: CleanPass,
): Promise<ChallengeScores> {
  const { collection, sampleSet } = context;
  const task = taskOf(clean.target);
  const all = range(clean.labels.length);
  const blank = <T>(): (T | null)[] => all.map(() => null);
  const outcomes = {
    samples: all,
    fidelities: [],
    predictions: blank(),
    passed: blank<boolean>(),
    parts: clean.parts && blank<Part[]>(),
  };
  const rejected = all.map(() => 0);
  let [changed, invalid] = [0, 0];
  for await (const { places, samples, geometries, rejected: others = [] } of sampleSet.changed(challenge, selection)) {
    changed += places.length;
    invalid += others.length;
    for (const place of others) rejected[place] = 1;
    // A task's own metrics take in the samples that cannot flip.
    const queried = range(places.length).filter((i) => !task.classes || canFlip(clean, places[i]));
    const answers = await answersTo(
      context,
      clean.target,
      queried.map((i) => samples[i]),
    );
    for (const [row, i] of queried.entries()) {
      const truth = truthAfter(task, clean, places[i], geometries?.[i]);
      const { passed, parts = null } = task.judge(answers[row], truth);
      outcomes.predictions[places[i]] = task.predict(answers[row], truth);
      outcomes.passed[places[i]] = passed;
      outcomes.parts?.splice(places[i], 1, parts);
    }
  }
  const counts = flipsOf(outcomes, clean);
  const flips = rateOf(counts) ?? NO_RATE;
  const metrics = changedMetrics(outcomes, clean);
  const { id, description, family, recipe, flipRate: collectionFlipRate } = challenge;
  const validShare =
    sampleSet.source === 'stored' && recipe.select ? challenge.validShare : changed / (changed + invalid) || 0;
  return {
    id,
    description,
    family,
    flipRate: flips.value,
    flips,
    collectionFlipRate,
    changed,
    validShare,
    measured: changed > 0 && flips !== NO_RATE && isMeasured({ value: validShare }),
    minFidelity: challengeGate(collection, challenge),
    ...(metrics && { metrics }),
    flipped: counts.hits.map((hits) => Math.min(1, hits)).join(''),
    ...(outcomes.parts && { parts: outcomes.parts.map((parts) => parts && marksOf(parts)) }),
    ...(invalid > 0 && { rejected: rejected.join('') }),
  };
}

/** A model's clean answers as truths, for another model to agree with. */
export interface Standard extends Pick<Target, 'name' | 'classNames'> {
  truths: unknown[];
}

export async function scoreModel(
  context: ReplayContext,
  config: ModelConfig,
  stated: Fields,
  standard?: Standard,
): Promise<{ scores: ModelScores; answers: Standard }> {
  const { collection, sampleSet, reference } = context;
  const { unlabelled } = sampleSet;
  const { target, origin, doubt } = await targetOf(context, config, stated);
  if (standard) checkSameClasses(target, standard);
  const task = taskOf(target);
  const all = range(sampleSet.labels.length);
  const truths = reference.truths(task, target, range(reference.labels.length));
  const ownLists = unlabelled ? [undefined, ...(standard ? [standard.truths] : [])] : [];
  const isOnePass = sampleSet === reference;
  const first = await judgeClean(context, target, reference, [truths, ...(isOnePass ? ownLists : [])]);
  const [checked, ...others] = first.judged;
  const warning = checkNotGuessing(context, target, checked);
  const { judged, margins } = isOnePass
    ? { ...first, judged: others }
    : await judgeClean(context, target, sampleSet, ownLists);
  const [own = checked, agreed] = judged;
  const results = {
    ...own,
    target: { ...target, unlabelled },
    clusters: sampleSet.clusters,
    keys: all,
    heldOut: [],
    margins,
  };
  const accuracy = cleanAccuracy(results);
  if (!accuracy?.count) {
    const fault = unlabelled ? 'answers no clean sample' : 'gets no clean sample right';
    throw new UserError(`${target.name} ${fault}, so it has no flip rate. Check the model and its preprocessing.`);
  }
  const classOf = new Map<unknown, number>(target.outputOf.map(([label, output]) => [output, Number(label)]));
  const predictions =
    unlabelled && task.classes && own.predictions.map((prediction) => classOf.get(prediction) ?? NO_ANSWER);

  const challenges: ChallengeScores[] = [];
  for (const challenge of collection.challenges)
    challenges.push(
      await scoreChallenge(context, challenge, results, { labels: predictions || sampleSet.labels, margins }),
    );
  const clean = unlabelled ? null : accuracy;
  const fed = domainNamed(target.domain).preprocess.describe(target.view, target.encoding);
  const idle = challenges
    .filter(({ changed }) => changed === 0)
    .map(({ id }) => `Challenge ${id} has no valid change on these samples.`);
  const unanswered = task.classes ? own.predictions.filter((prediction) => prediction === NO_ANSWER).length : 0;
  const silent = unanswered > 0 ? [`${target.name} gives NaN for ${count(unanswered)} of the clean samples.`] : [];
  const scores = {
    model: {
      name: target.name,
      sha256: target.model.files[target.model.main],
      preprocessing: `${origin}: ${fed}`,
      ...(task.settings && { settings: target.settings as Fields }),
    },
    ...(task.flipDefinition && !task.classes && { flipDefinition: task.flipDefinition(unlabelled) }),
    cleanAccuracy: clean?.value ?? null,
    clean,
    ...(!task.classes && !unlabelled && { metrics: task.metrics(results) }),
    right: own.passed.map(Number).join(''),
    ...(own.parts && { parts: own.parts.map(marksOf) }),
    ...(agreed && { agreed: all.map((place) => marksOf(cleanParts(agreed, place))) }),
    ...(predictions && { predictions }),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [...sampleSet.warnings, ...[doubt, warning].filter((text) => text !== null), ...silent, ...idle],
  };
  return { scores, answers: { name: target.name, classNames: target.classNames, truths: own.labels } };
}
