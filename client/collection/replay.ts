import { open } from 'node:fs/promises';
import { UserError } from '../../core/errors.js';
import { bootstrapMean, bootstrapRatioDifference, type Estimate } from '../../core/statistics/index.js';
import { baselineChecks, cleanInBoth, limitChecks } from './gate.js';
import { openCollection, type ScoringOptions } from './open.js';
import { type ModelScores, type ReplayResult, readEarlierReplay, type Scope } from './replay-result.js';

export interface ReplayOptions extends ScoringOptions {
  model: string;
  /** 0 to 1. The gate fails if any challenge flips more. */
  maxFlipRate?: number;
  /** An ONNX model, or an earlier result as a JSON file. The gate fails if the model is worse beyond noise. */
  baseline?: string;
}

export interface ModelComparison extends Scope {
  models: ModelScores[];
  /** Each later model less the first, with paired 95% intervals. */
  differences: {
    model: string;
    cleanAccuracy: Estimate | null;
    challenges: { id: string; flipRate: Estimate | null }[];
  }[];
}

/** By name, else by content: a redirected `--json` may be called anything. */
async function isEarlierReplay(path: string): Promise<boolean> {
  if (/\.json$/i.test(path)) return true;
  const file = await open(path).catch(() => null);
  const start = await file
    ?.read(Buffer.alloc(1))
    .catch(() => null)
    .finally(() => file.close());
  // An opening brace, or a byte order mark.
  return [0x7b, 0xef, 0xfe, 0xff].includes(start?.buffer[0] ?? 0);
}

/** Scores a model on an exported collection, with no service running. A mistake throws a `UserError`. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { model, baseline, maxFlipRate } = options;
  if (maxFlipRate !== undefined && !(maxFlipRate >= 0 && maxFlipRate <= 1)) {
    throw new UserError(`The highest flip rate is a share from 0 to 1, not ${maxFlipRate}. Write 25% as 0.25.`);
  }
  const collection = await openCollection(options);
  const earlier =
    baseline !== undefined && (await isEarlierReplay(baseline)) ? await readEarlierReplay(baseline) : null;
  if (earlier && earlier.collection.digest !== collection.digest) {
    throw new UserError(
      `${baseline} is a replay of another collection (run ${earlier.collection.runId}). Replay its model on this one.`,
    );
  }
  const paths = baseline === undefined || earlier ? [model] : [model, baseline];
  const { scope, models } = await collection.score(paths, paths.length > 1);
  const [scores] = models;
  const before: ModelScores | undefined = earlier ?? models[1];
  const paired = !earlier || earlier.samples.sha256 === scope.samples.sha256;
  const checks = [
    ...(maxFlipRate === undefined ? [] : limitChecks(scores, maxFlipRate)),
    ...(before ? baselineChecks(scores, before, paired) : []),
  ];
  return {
    ...scope,
    passed: checks.every(({ passed }) => passed),
    checks,
    baseline: before ? { name: before.model.name, sha256: before.model.sha256, paired } : null,
    ...scores,
  };
}

/** Scores several models on the same samples of a collection. */
export async function compareModels(options: ScoringOptions & { models: string[] }): Promise<ModelComparison> {
  if (options.models.length < 2)
    throw new UserError('A comparison needs two models or more. Repeat --model, or use "aeb replay" for one.');
  const collection = await openCollection(options);
  const { scope, models } = await collection.score(options.models, false);
  const numbers = (bits: string): number[] => Array.from(bits, Number);
  const flipsOf = ({ right, challenges }: ModelScores, place: number): { hits: number[]; eligible: number[] } => ({
    hits: numbers(challenges[place].flipped),
    eligible: numbers(challenges[place].counted ?? right),
  });
  const [first, ...later] = models;
  const differences = later.map((scores) => ({
    model: scores.model.name,
    cleanAccuracy: bootstrapMean(
      cleanInBoth(scores, first).map((i) => Number(scores.right[i]) - Number(first.right[i])),
      collection.seed,
    ),
    challenges: scores.challenges.map(({ id }, place) => ({
      id,
      flipRate: bootstrapRatioDifference(flipsOf(scores, place), flipsOf(first, place), collection.seed),
    })),
  }));
  return { ...scope, models, differences };
}
