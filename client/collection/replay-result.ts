import { z } from 'zod';
import { UserError } from '../../core/errors.js';
import { refuseNewer } from '../../core/format-version.js';
import { LIMITS } from '../../core/limits.js';
import { readJson } from '../../domains/files/json.js';

export const REPLAY_FORMAT_VERSION = 1;

const whole = z.number().int().min(0);
const rate = z
  .object({ value: z.number(), low: z.number(), high: z.number(), count: whole, total: whole.min(1) })
  .refine(({ count, total }) => count <= total);
/** A 1 or a 0 for each clean sample, which lets a later replay be compared with this one sample by sample. */
const bits = z.string().regex(/^[01]+$/);

const scoresSchema = z.object({
  model: z.object({ name: z.string(), sha256: z.string(), preprocessing: z.string() }),
  cleanAccuracy: z.number(),
  clean: rate,
  right: bits,
  /** Only for an agent, whose list holds the challenges' tasks too: those of the survey that could be scored. */
  counted: bits.optional(),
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
      flipped: bits,
      /** Only for an agent: this challenge's tasks that could be scored. */
      counted: bits.optional(),
    }),
  ),
  warnings: z.array(z.string()),
});

const scopeSchema = z.object({
  formatVersion: z.literal(REPLAY_FORMAT_VERSION),
  collection: z.object({ name: z.string(), runId: z.string(), digest: z.string(), minFidelity: z.number() }),
  samples: z.object({ source: z.enum(['stored', 'recipes']), count: whole, sha256: z.string() }),
});

const earlierSchema = scopeSchema
  .extend(scoresSchema.shape)
  .refine(({ right, challenges, samples }) =>
    [right, ...challenges.map(({ flipped }) => flipped)].every(({ length }) => length === samples.count),
  );

/** One model's figures on a collection. */
export type ModelScores = z.output<typeof scoresSchema>;
/** What the models were scored on. */
export type Scope = z.output<typeof scopeSchema>;

export interface Check {
  gate: 'max-flip-rate' | 'baseline';
  /** A challenge's id, or null for clean accuracy. */
  challenge: string | null;
  passed: boolean;
  message: string;
  /** Against a baseline: one-sided, and corrected for the number of checks. */
  pValue?: number;
}

export interface ReplayResult extends Scope, ModelScores {
  baseline: { name: string; sha256: string; paired: boolean } | null;
  checks: Check[];
  /** True also when no gate was asked for. */
  passed: boolean;
}

export async function readEarlierReplay(path: string): Promise<Scope & ModelScores> {
  const fix = 'Pass the output of "aeb replay --json", or an .onnx model, as --baseline.';
  const earlier = await readJson(path, LIMITS.jsonBytes, fix);
  refuseNewer(path, earlier, REPLAY_FORMAT_VERSION);
  const { data } = earlierSchema.safeParse(earlier);
  if (data) return data;
  throw new UserError(`${path} is not the whole output of a replay. ${fix}`);
}
