import type { ModelConfig } from '../../core/config/schema.js';
import { isMeasured } from '../../core/recipes/gate.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import type { Target } from '../../core/samples/target.js';
import { clusteredRate, type Rate, shareOf } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { domainNamed } from '../../domains/index.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { checkAccuracy } from '../../engine/prepare/clean-checks.js';
import { taskOf } from '../../tasks/index.js';
import { type Judged, judgeAll, roundedConfidence } from '../../tasks/judge.js';
import { type CollectedChallenge, challengeGate } from '../format/manifest.js';
import type { ChallengeScores, ModelScores } from './result.js';
import type { CleanPass, SampleSet } from './sample-set.js';
import { fitToView, type ReplayContext, targetOf } from './target.js';

async function answersTo({ engine }: ReplayContext, target: Target, samples: unknown[]): Promise<unknown[]> {
  return engine.models.answers(target, await fitToView(target, samples));
}

async function cleanAnswers(context: ReplayContext, target: Target, sampleSet: SampleSet): Promise<unknown[]> {
  const answers: unknown[] = [];
  for (const places of slicesOf(range(sampleSet.labels.length), target))
    answers.push(...(await answersTo(context, target, await sampleSet.clean(places))));
  return answers;
}

/** A model that guesses has next to nothing to flip, and would pass any gate. `checked` is of the reference samples. */
function checkNotGuessing(
  { collection, sampleSet, reference, data }: ReplayContext,
  target: Target,
  checked: Judged,
): string | null {
  const advice = "In a replay, --detect finds a model's own preprocessing, and --set states it (mean=..., labels=...).";
  if (sampleSet.unlabelled && new Set(checked.predictions).size === 1 && new Set(checked.labels).size > 1) {
    throw new UserError(
      `${target.name} gives the same answer for every stored sample, so no change could flip it. Check the model and its preprocessing. ${advice}`,
    );
  }
  const standIn = reference.unlabelled ? `The predictions of ${collection.model.name} stand in for the labels. ` : '';
  try {
    const warning = checkAccuracy({ target, ...checked }, { minAccuracy: data.minAccuracy });
    return warning && standIn + warning;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${standIn}${error.message} ${advice}`);
  }
}

async function scoreChallenge(
  context: ReplayContext,
  target: Target,
  challenge: CollectedChallenge,
  clean: CleanPass & { truths: unknown[]; right: number[] },
): Promise<ChallengeScores> {
  const { collection, sampleSet } = context;
  const { truths, right } = clean;
  const [flipped, rejected] = [right.map(() => 0), right.map(() => 0)];
  let [changed, invalid] = [0, 0];
  for await (const { places, samples, rejected: others = [] } of sampleSet.changed(challenge, clean)) {
    changed += places.length;
    invalid += others.length;
    for (const place of others) rejected[place] = 1;
    const eligible = range(places.length).filter((i) => right[places[i]]);
    const answers = await answersTo(
      context,
      target,
      eligible.map((i) => samples[i]),
    );
    for (const [row, i] of eligible.entries())
      flipped[places[i]] = Number(!taskOf(target).judge(answers[row], truths[places[i]]).passed);
  }
  const flips = clusteredRate(flipped, right, sampleSet.clusters) as Rate;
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
    measured: changed > 0 && isMeasured({ value: validShare }),
    minFidelity: challengeGate(collection, challenge),
    flipped: flipped.join(''),
    ...(invalid > 0 && { rejected: rejected.join('') }),
  };
}

export async function scoreModel(context: ReplayContext, config: ModelConfig): Promise<ModelScores> {
  const { collection, sampleSet, reference } = context;
  const { target, origin } = await targetOf(context, config);
  const task = taskOf(target);
  const toReference = await cleanAnswers(context, target, reference);
  const checked = judgeAll(task, toReference, task.truthsOf(reference.labels.map(String), target));
  const warning = checkNotGuessing(context, target, checked);
  const answers = sampleSet === reference ? toReference : await cleanAnswers(context, target, sampleSet);
  const own = sampleSet.unlabelled ? judgeAll(task, answers) : checked;
  const margins = answers.map((answer) => roundedConfidence(task, answer));
  const classOf = new Map<unknown, number>(target.outputOf.map(([label, output]) => [output, Number(label)]));
  const predictions = own.predictions.map((prediction) => classOf.get(prediction) ?? NO_ANSWER);
  const labels = sampleSet.unlabelled ? predictions : sampleSet.labels;
  const right = own.passed.map(Number);
  if (!right.includes(1)) {
    const fault = sampleSet.unlabelled ? 'answers no clean sample' : 'gets no clean sample right';
    throw new UserError(`${target.name} ${fault}, so it has no flip rate. Check the model and its preprocessing.`);
  }

  const challenges: ChallengeScores[] = [];
  for (const challenge of collection.challenges)
    challenges.push(await scoreChallenge(context, target, challenge, { labels, margins, truths: own.labels, right }));
  const clean = sampleSet.unlabelled ? null : shareOf(right, sampleSet.clusters);
  const fed = domainNamed(target.domain).preprocess.describe(target.view, target.encoding);
  const idle = challenges
    .filter(({ changed }) => changed === 0)
    .map(({ id }) => `Challenge ${id} has no valid change on these samples.`);
  const unanswered = own.predictions.filter((prediction) => prediction === NO_ANSWER).length;
  const silent = unanswered > 0 ? [`${target.name} gives NaN for ${count(unanswered)} of the clean samples.`] : [];
  return {
    model: { name: target.name, sha256: target.model.files[target.model.main], preprocessing: `${origin}: ${fed}` },
    cleanAccuracy: clean?.value ?? null,
    clean,
    right: right.join(''),
    ...(sampleSet.unlabelled && { predictions }),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [...sampleSet.warnings, ...(warning ? [warning] : []), ...silent, ...idle],
  };
}
