import type { ModelConfig } from '../core/config/schema.js';
import { isMeasured } from '../core/recipes/gate.js';
import { NO_ANSWER } from '../core/samples/scores.js';
import type { Target } from '../core/samples/target.js';
import { clusteredRate, type Rate, shareOf } from '../core/statistics/index.js';
import { range } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import { domainNamed } from '../domains/index.js';
import { slicesOf } from '../engine/loaded/datasets.js';
import { checkAccuracy } from '../engine/prepare/clean-checks.js';
import { taskOf } from '../tasks/index.js';
import { type Judged, judgeAll, roundedConfidence } from '../tasks/judge.js';
import { type CollectedChallenge, challengeGate } from './manifest.js';
import type { CleanPass, Material } from './material.js';
import type { ChallengeScores, ModelScores } from './replay-result.js';
import { type Bench, refitted, targetOf } from './target.js';

async function answersTo({ engine }: Bench, target: Target, samples: unknown[]): Promise<unknown[]> {
  return engine.models.answers(target, await refitted(target, samples));
}

async function cleanAnswers(bench: Bench, target: Target, material: Material): Promise<unknown[]> {
  const answers: unknown[] = [];
  for (const places of slicesOf(range(material.labels.length), target))
    answers.push(...(await answersTo(bench, target, await material.clean(places))));
  return answers;
}

/** A model that guesses has next to nothing to flip, and would pass any gate. `checked` is of the reference samples. */
function checkNotGuessing(
  { collection, material, reference, data }: Bench,
  target: Target,
  checked: Judged,
): string | null {
  const advice = "In a replay, --detect finds a model's own preprocessing, and --set states it (mean=..., labels=...).";
  if (material.unlabelled && new Set(checked.predictions).size === 1 && new Set(checked.labels).size > 1) {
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
  bench: Bench,
  target: Target,
  challenge: CollectedChallenge,
  clean: CleanPass & { truths: unknown[]; right: number[] },
): Promise<ChallengeScores> {
  const { collection, material } = bench;
  const { truths, right } = clean;
  const [flipped, rejected] = [right.map(() => 0), right.map(() => 0)];
  let [changed, invalid] = [0, 0];
  for await (const { places, samples, rejected: others = [] } of material.changed(challenge, clean)) {
    changed += places.length;
    invalid += others.length;
    for (const place of others) rejected[place] = 1;
    const eligible = range(places.length).filter((i) => right[places[i]]);
    const answers = await answersTo(
      bench,
      target,
      eligible.map((i) => samples[i]),
    );
    for (const [row, i] of eligible.entries())
      flipped[places[i]] = Number(!taskOf(target).judge(answers[row], truths[places[i]]).passed);
  }
  const flips = clusteredRate(flipped, right, material.clusters) as Rate;
  const { id, description, family, recipe, flipRate: collectionFlipRate } = challenge;
  const validShare =
    material.source === 'stored' && recipe.select ? challenge.validShare : changed / (changed + invalid) || 0;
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

export async function scoreModel(bench: Bench, config: ModelConfig): Promise<ModelScores> {
  const { collection, material, reference } = bench;
  const { target, origin } = await targetOf(bench, config);
  const task = taskOf(target);
  const toReference = await cleanAnswers(bench, target, reference);
  const checked = judgeAll(task, toReference, task.truthsOf(reference.labels.map(String), target));
  const warning = checkNotGuessing(bench, target, checked);
  const answers = material === reference ? toReference : await cleanAnswers(bench, target, material);
  const own = material.unlabelled ? judgeAll(task, answers) : checked;
  const margins = answers.map((answer) => roundedConfidence(task, answer));
  const classOf = new Map<unknown, number>(target.outputOf.map(([label, output]) => [output, Number(label)]));
  const predictions = own.predictions.map((prediction) => classOf.get(prediction) ?? NO_ANSWER);
  const labels = material.unlabelled ? predictions : material.labels;
  const right = own.passed.map(Number);
  if (!right.includes(1)) {
    const fault = material.unlabelled ? 'answers no clean sample' : 'gets no clean sample right';
    throw new UserError(`${target.name} ${fault}, so it has no flip rate. Check the model and its preprocessing.`);
  }

  const challenges: ChallengeScores[] = [];
  for (const challenge of collection.challenges)
    challenges.push(await scoreChallenge(bench, target, challenge, { labels, margins, truths: own.labels, right }));
  const clean = material.unlabelled ? null : shareOf(right, material.clusters);
  const fed = domainNamed(target.domain).describeInput(target.view, target.encoding);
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
    ...(material.unlabelled && { predictions }),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [...material.warnings, ...(warning ? [warning] : []), ...silent, ...idle],
  };
}
