import { open } from 'node:fs/promises';
import type { Estimate, Rate } from '../../core/statistics/index.js';
import { UserError } from '../../core/util/errors.js';
import { baselineChecks, differencesOf, dropChecks, limitChecks, outcomeOf } from '../gate/checks.js';
import { BaselineComparison } from '../gate/comparison.js';
import { ratioDifference } from '../gate/difference.js';
import { flipCounts } from './counts.js';
import type { OpenedCollection, ScoringOptions } from './open.js';
import {
  type Check,
  challengeOf,
  type ModelMetrics,
  type ModelScores,
  type ReplayResult,
  readEarlierReplay,
  type Scope,
  type ScoredModel,
} from './result.js';

export interface ReplayOptions extends ScoringOptions {
  model: string;
  /** 0 to 1. The gate passes only if every challenge is shown to flip no more. */
  maxFlipRate?: number;
  /** An ONNX model, or an earlier result as a JSON file. The gate fails if the model is worse beyond noise. */
  baseline?: string;
  /** 0 to 1, in place of that test. The gate passes only if every loss of accuracy is shown to be no larger. */
  maxDrop?: number;
}

export interface ModelComparison extends Scope {
  models: ModelScores[];
  /** Each later model less the first, with paired 95% intervals. */
  differences: {
    model: string;
    /** Null without labels. */
    cleanAccuracy: Estimate | null;
    /** Only without labels: the share of the clean samples on which it answers as the first does. */
    agreement: Rate | null;
    /** A rate that is not measured has no difference. */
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

function checkLimits({ baseline, maxFlipRate, maxDrop }: ReplayOptions): void {
  for (const [name, limit] of Object.entries({ 'highest flip rate': maxFlipRate, 'largest drop': maxDrop })) {
    if (limit === undefined || (limit >= 0 && limit <= 1)) continue;
    throw new UserError(`The ${name} is a share from 0 to 1, not ${limit}. Write 25% as 0.25.`);
  }
  if (maxDrop !== undefined && baseline === undefined) {
    throw new UserError('--max-drop limits the loss against another model. Name that one with --baseline.');
  }
}

function metricsOf({ metrics, challenges }: ModelScores): ModelMetrics {
  return { metrics, challenges: challenges.map(({ id, metrics }) => ({ id, metrics })) };
}

export async function replayOn(collection: OpenedCollection, options: ReplayOptions): Promise<ReplayResult> {
  const { model, baseline, maxFlipRate, maxDrop } = options;
  checkLimits(options);
  const earlier =
    baseline !== undefined && (await isEarlierReplay(baseline)) ? await readEarlierReplay(baseline) : null;
  if (earlier && earlier.collection.digest !== collection.digest) {
    throw new UserError(
      `${baseline} is a replay of another collection (run ${earlier.collection.runId}). Replay its model on this one.`,
    );
  }
  if (earlier?.samples.unlabelled && earlier.collection.task) {
    throw new UserError(
      `${baseline} is a replay without labels, and does not hold its model's answers to compare with. Pass that model as --baseline.`,
    );
  }
  const paths = baseline === undefined || earlier ? [model] : [model, baseline];
  const { scope, models } = await collection.score(paths, paths.length > 1);
  const [scores] = models;
  const now = { ...scope, ...scores };
  const before = earlier ?? (models.length > 1 ? { ...scope, ...models[1] } : null);
  const comparison = before && new BaselineComparison(now, before);
  const checksOf = (now: ScoredModel): Check[] => {
    const against = before && new BaselineComparison(now, before);
    return [
      ...(maxFlipRate === undefined ? [] : limitChecks(now, maxFlipRate)),
      ...(!against ? [] : maxDrop === undefined ? baselineChecks(against) : dropChecks(against, maxDrop)),
    ];
  };
  const checks = collection.checks?.(checksOf, now, before) ?? checksOf(now);
  const outcome = outcomeOf(checks);
  return {
    ...scope,
    outcome,
    passed: outcome === 'pass',
    checks,
    baseline: comparison && {
      name: comparison.before.model.name,
      sha256: comparison.before.model.sha256,
      paired: comparison.paired,
      differences: differencesOf(comparison),
      ...(scope.collection.task && { metrics: metricsOf(comparison.before) }),
    },
    ...scores,
    // A baseline that is fed wrongly is too easy to match.
    ...(scope.collection.task && { warnings: [...new Set([...scores.warnings, ...(before?.warnings ?? [])])] }),
  };
}

export async function compareOn(collection: OpenedCollection, names: string[]): Promise<ModelComparison> {
  if (names.length < 2)
    throw new UserError('A comparison needs two models or more. Repeat --model, or use "aeb replay" for one.');
  const { scope, models } = await collection.score(names, false);
  const [first, ...later] = models;
  const differences = later.map((scores) => {
    const clean = new BaselineComparison({ ...scope, ...scores }, { ...scope, ...first }).clean();
    const flipsOf = (own: ModelScores, id: string) => flipCounts({ ...scope, ...own }, challengeOf(own, id));
    const flipRateOf = (id: string): Estimate | null =>
      [scores, first].some((each) => challengeOf(each, id).measured === false)
        ? null
        : ratioDifference(flipsOf(scores, id), flipsOf(first, id), scope.samples.clusters);
    return {
      model: scores.model.name,
      cleanAccuracy: scores.clean && clean.difference(),
      agreement: scores.clean ? null : clean.model,
      challenges: scores.challenges.map(({ id }) => ({ id, flipRate: flipRateOf(id) })),
    };
  });
  return { ...scope, models, differences };
}
