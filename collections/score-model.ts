import type { ModelConfig } from '../core/config/schema.js';
import { isMeasured } from '../core/recipes/gate.js';
import { argmax, marginOf, NO_ANSWER } from '../core/samples/scores.js';
import type { Target } from '../core/samples/target.js';
import { clusteredRate, type Rate, shareOf } from '../core/statistics/index.js';
import { range } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import { domainNamed } from '../domains/index.js';
import { slicesOf } from '../engine/loaded/datasets.js';
import { checkAccuracy } from '../engine/prepare/accuracy-check.js';
import { type CollectedChallenge, challengeGate } from './manifest.js';
import type { CleanPass, Material } from './material.js';
import type { ChallengeScores, ModelScores } from './replay-result.js';
import { type Bench, refitted, targetOf } from './target.js';

/** A model that answers in the collection's classes. */
interface Answering {
  target: Target;
  outputOf: number[];
  answers(samples: unknown[]): Promise<{ prediction: number; margin: number }[]>;
}

async function answering(bench: Bench, config: ModelConfig): Promise<Answering & { origin: string }> {
  const { target, outputOf, origin } = await targetOf(bench, config);
  const classOf = new Map(outputOf.map((output, label) => [output, label]));
  const answers: Answering['answers'] = async (samples) =>
    (await bench.engine.models.probabilities(target, await refitted(target, samples))).map((row) => ({
      prediction: classOf.get(argmax(row)) ?? NO_ANSWER,
      margin: Number(marginOf(row).toFixed(3)),
    }));
  return { target, outputOf, origin, answers };
}

async function cleanPass(
  { target, answers }: Answering,
  material: Material,
): Promise<{ predictions: number[]; margins: number[] }> {
  const all: Awaited<ReturnType<typeof answers>> = [];
  for (const places of slicesOf(range(material.labels.length), target))
    all.push(...(await answers(await material.clean(places))));
  return { predictions: all.map(({ prediction }) => prediction), margins: all.map(({ margin }) => margin) };
}

/** A model that guesses has next to nothing to flip, and would pass any gate. `predictions` are of the reference. */
function checkNotGuessing({ target, outputOf }: Answering, predictions: number[], bench: Bench): string | null {
  const {
    collection,
    reference: { labels, unlabelled },
    data,
  } = bench;
  const advice = "In a replay, --detect finds a model's own preprocessing, and --set states it (mean=..., labels=...).";
  if (bench.material.unlabelled && new Set(predictions).size === 1 && new Set(labels).size > 1) {
    throw new UserError(
      `${target.name} gives the same answer for every stored sample, so no change could flip it. Check the model and its preprocessing. ${advice}`,
    );
  }
  const asOutputs = (classes: number[]): number[] => classes.map((each) => outputOf[each] ?? NO_ANSWER);
  const standIn = unlabelled ? `The predictions of ${collection.model.name} stand in for the labels. ` : '';
  try {
    const warning = checkAccuracy(target, asOutputs(labels), asOutputs(predictions), data.minAccuracy);
    return warning && standIn + warning;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${standIn}${error.message} ${advice}`);
  }
}

async function scoreChallenge(
  { collection, material }: Bench,
  { answers }: Answering,
  challenge: CollectedChallenge,
  clean: CleanPass & { right: number[] },
): Promise<ChallengeScores> {
  const { labels, right } = clean;
  const [flipped, rejected] = [labels.map(() => 0), labels.map(() => 0)];
  let [changed, invalid] = [0, 0];
  for await (const { places, samples, rejected: others = [] } of material.changed(challenge, clean)) {
    changed += places.length;
    invalid += others.length;
    for (const place of others) rejected[place] = 1;
    const eligible = range(places.length).filter((i) => right[places[i]]);
    const given = await answers(eligible.map((i) => samples[i]));
    for (const [row, i] of eligible.entries()) flipped[places[i]] = Number(given[row].prediction !== labels[places[i]]);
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
  const model = await answering(bench, config);
  const { target, origin } = model;
  const checked = await cleanPass(model, reference);
  const warning = checkNotGuessing(model, checked.predictions, bench);
  const { predictions, margins } = material === reference ? checked : await cleanPass(model, material);
  const labels = material.unlabelled ? predictions : material.labels;
  const right = labels.map((label, place) => Number(label !== NO_ANSWER && label === predictions[place]));
  if (!right.includes(1)) {
    const fault = material.unlabelled ? 'answers no clean sample' : 'gets no clean sample right';
    throw new UserError(`${target.name} ${fault}, so it has no flip rate. Check the model and its preprocessing.`);
  }

  const challenges: ChallengeScores[] = [];
  for (const challenge of collection.challenges)
    challenges.push(await scoreChallenge(bench, model, challenge, { labels, margins, right }));
  const clean = material.unlabelled ? null : shareOf(right, material.clusters);
  const fed = domainNamed(target.domain).describeInput(target.view, target.encoding);
  const idle = challenges
    .filter(({ changed }) => changed === 0)
    .map(({ id }) => `Challenge ${id} has no valid change on these samples.`);
  const unanswered = predictions.filter((prediction) => prediction === NO_ANSWER).length;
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
