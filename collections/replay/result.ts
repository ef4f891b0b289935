import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import { changedMetrics, metrics } from '../../core/result/parts.js';
import type { Estimate, Rate } from '../../core/statistics/index.js';
import { UserError } from '../../core/util/errors.js';
import { refuseNewer } from '../../core/util/format-version.js';
import type { Outcome } from '../../core/verdict/outcome.js';
import { readJson } from '../../files/json.js';
import { linesUp, MARKS } from './marks.js';

export const REPLAY_FORMAT_VERSION = 1;

const whole = z.number().int().min(0);
const rate = z
  .object({
    value: z.number(),
    low: z.number(),
    high: z.number(),
    count: whole,
    total: whole.min(1),
    effective: z.number().optional(),
  })
  .refine(({ count, total }) => count <= total);
/** A 1 or a 0 for each clean sample, which lets a later replay be compared with this one sample by sample. */
const bits = z.string().regex(/^[01]+$/);

const marks = z.string().regex(MARKS);

const scoresSchema = z.object({
  model: z.object({
    name: z.string(),
    sha256: z.string(),
    preprocessing: z.string(),
    /** The task's, such as a detector's confidence. */
    settings: z.record(z.string(), z.unknown()).optional(),
  }),
  /** Only where a flip is not simply a wrong answer. */
  flipDefinition: z.string().optional(),
  /** Only in a task without one class a sample, and with labels: its own, on the clean samples. */
  metrics: metrics.optional(),
  /** Both are null without labels. */
  cleanAccuracy: z.number().nullable(),
  clean: rate.nullable(),
  /** Without labels: the samples that the model has an answer for. */
  right: bits,
  /** Only in a task with parts, which every rate then counts: a mark for each part of each clean sample. */
  parts: z.array(marks).optional(),
  /** Only without labels and without classes: the same against the clean answers of the model that it is compared with. */
  agreed: z.array(marks).optional(),
  /** Only without labels: its class for each clean sample. */
  predictions: z.array(z.number()).optional(),
  /** Only in a collection of tasks, which lists those of the challenges too: the survey's that could be scored. */
  counted: bits.optional(),
  /** Likewise: the survey's other tasks. */
  unscored: bits.optional(),
  /** The highest of the challenges' flip rates. */
  worstFlipRate: z.number(),
  challenges: z.array(
    z.object({
      id: z.string(),
      description: z.string(),
      family: z.string(),
      flipRate: z.number(),
      flips: rate,
      /** That of the collection's own model, on the stored samples. */
      collectionFlipRate: z.number(),
      /** How many samples had a valid change. */
      changed: whole,
      /** Their share of the samples that the recipe selects. */
      validShare: z.number().optional(),
      /** False where under half are valid: the flip rate is then a lower bound only. */
      measured: z.boolean().optional(),
      /** Its fidelity gate, or null where none applies. */
      minFidelity: z.number().nullish(),
      flipped: bits,
      /** As the clean `parts`, with the new false alarms alone. Null for a sample without a valid change. */
      parts: z.array(marks.nullable()).optional(),
      /** Only in a task without one class a sample. */
      metrics: changedMetrics.optional(),
      /** Absent where no change was invalid. */
      rejected: bits.optional(),
      /** Likewise: this challenge's tasks that could be scored. */
      counted: bits.optional(),
      /** Likewise: its other tasks. */
      unscored: bits.optional(),
    }),
  ),
  warnings: z.array(z.string()),
});

const scopeSchema = z.object({
  formatVersion: z.literal(REPLAY_FORMAT_VERSION),
  collection: z.object({
    name: z.string(),
    runId: z.string(),
    digest: z.string(),
    minFidelity: z.number(),
    /** Only a task without one class a sample is named. */
    task: z.string().optional(),
  }),
  samples: z.object({
    source: z.enum(['stored', 'recipes']),
    count: whole,
    sha256: z.string(),
    /** True where a flip is a changed prediction. */
    unlabelled: z.boolean().optional(),
    /** Each sample's cluster, where some belong together. */
    clusters: z.array(z.number()).optional(),
    /** The task's settings that say what a right answer is, for any model. */
    criterion: z.record(z.string(), z.unknown()).optional(),
  }),
});

const earlierSchema = scopeSchema
  .extend(scoresSchema.shape)
  .refine(({ right, parts, predictions, challenges, samples }) =>
    [
      right,
      parts,
      predictions,
      samples.clusters,
      ...challenges.flatMap(({ flipped, rejected }) => [flipped, rejected]),
    ].every((list) => !list || list.length === samples.count),
  )
  .refine(({ parts: clean, challenges }) =>
    challenges.every(
      ({ parts }) =>
        parts?.length === clean?.length && (clean ?? []).every((own, place) => linesUp(own, parts?.[place] ?? own)),
    ),
  );

/** One model's figures on a collection. */
export type ModelScores = z.output<typeof scoresSchema>;
/** What the models were scored on. */
export type Scope = z.output<typeof scopeSchema>;

export type ScoredModel = Scope & ModelScores;

export type ChallengeScores = ModelScores['challenges'][number];

export interface Check {
  gate: 'max-flip-rate' | 'max-drop' | 'baseline';
  /** A challenge's id, or null for the clean samples. */
  challenge: string | null;
  outcome: Outcome;
  passed: boolean;
  message: string;
  /** Of the baseline test: one-sided, and corrected for the number of checks. */
  pValue?: number;
  /** Where too few samples leave it inconclusive: about how many would settle it four times out of five. */
  samplesNeeded?: number | null;
}

/** A model's accuracy beside its baseline's. Without labels: the share of the clean predictions that are kept. */
export interface Difference {
  /** A challenge's id, or null for the clean samples. */
  challenge: string | null;
  /** Null where no sample counts. */
  model: Rate | null;
  baseline: Rate | null;
  /** The model less the baseline. */
  difference: Estimate | null;
  /** The smallest true loss that the baseline test finds four times out of five. */
  smallestLoss: number;
  /** Null for the clean samples. */
  baselineFlips: Rate | null;
  /** False where `baselineFlips` is a lower bound only. */
  baselineMeasured: boolean;
}

/** A task's own metrics of one model. */
export interface ModelMetrics extends Pick<ModelScores, 'metrics'> {
  challenges: Pick<ChallengeScores, 'id' | 'metrics'>[];
}

export interface ReplayResult extends Scope, ModelScores {
  baseline: { name: string; sha256: string; paired: boolean; differences: Difference[]; metrics?: ModelMetrics } | null;
  checks: Check[];
  /** A pass also when no gate was asked for. */
  outcome: Outcome;
  passed: boolean;
}

export function challengeOf({ challenges }: ModelScores, id: string): ChallengeScores {
  const found = challenges.find((challenge) => challenge.id === id);
  if (found) return found;
  throw new UserError(`The baseline has no challenge ${id}. Replay its model on this collection again.`);
}

export async function readEarlierReplay(path: string): Promise<ScoredModel> {
  const fix = 'Pass the output of "aeb replay --json", or an .onnx model, as --baseline.';
  const earlier = await readJson(path, LIMITS.jsonBytes, fix);
  // A collection.json has versions of its own.
  if (!Object.hasOwn(Object(earlier), 'domain')) refuseNewer(path, earlier, REPLAY_FORMAT_VERSION);
  const { data } = earlierSchema.safeParse(earlier);
  if (data) return data;
  throw new UserError(`${path} is not the whole output of a replay. ${fix}`);
}
