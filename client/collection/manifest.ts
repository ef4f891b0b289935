import { join } from 'node:path';
import { z } from 'zod';
import { isFile } from '../../compute/onnx/model-files.js';
import { SCORE_KINDS } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { recipeSchema } from '../../core/recipe.js';
import { readTextFile } from '../../domains/files/text.js';

export const COLLECTION_FILE = 'collection.json';
export const METADATA_FILE = 'metadata.csv';
export const COLLECTION_FORMAT_VERSION = 1;
const MAX_BYTES = 256 << 20;

const index = z.number().int().min(0);

const collectionSchema = z.object({
  formatVersion: z.literal(COLLECTION_FORMAT_VERSION),
  name: z.string(),
  domain: z.string(),
  runId: z.string(),
  digest: z.string(),
  /** A sample's random draws follow from this and its `key`. */
  seed: z.number(),
  minFidelity: z.number(),
  classNames: z.array(z.string()),
  /** The target whose predictions `metadata.csv` holds. */
  model: z.object({ name: z.string(), sha256: z.string(), output: z.string(), scores: z.enum(SCORE_KINDS) }),
  preprocessing: z.object({ description: z.string(), view: z.unknown(), encoding: z.unknown() }),
  challenges: z.array(
    z.object({
      id: z.string(),
      recipe: recipeSchema,
      description: z.string(),
      family: z.string(),
      /** Of `model`, on the originals. */
      flipRate: z.number(),
      validShare: z.number(),
      coverage: z.number(),
    }),
  ),
  /** The clean held-out samples. */
  originals: z.array(z.object({ file: z.string(), sourceIndex: index, key: index, label: index, prediction: index })),
});

export type Collection = z.output<typeof collectionSchema>;

export async function readCollection(folder: string): Promise<Collection> {
  const path = join(folder, COLLECTION_FILE);
  const fix = 'Name a folder that "aeb export" wrote.';
  if (!(await isFile(path))) throw new UserError(`${folder} has no ${COLLECTION_FILE}. ${fix}`);
  const text = await readTextFile(path, MAX_BYTES);
  let raw: { formatVersion?: unknown } | null;
  try {
    raw = JSON.parse(text);
  } catch {
    throw new UserError(`${path} is not valid JSON, or is cut short. ${fix}`);
  }
  if (Number(raw?.formatVersion) > COLLECTION_FORMAT_VERSION) {
    throw new UserError(
      `${path} has format version ${raw?.formatVersion}, and this aeb reads up to ${COLLECTION_FORMAT_VERSION}. Upgrade aeb.`,
    );
  }
  const parsed = collectionSchema.safeParse(raw);
  if (parsed.success) return parsed.data;
  const [{ path: where, message }] = parsed.error.issues;
  throw new UserError(`${path} is damaged at "${where.join('.')}" (${message}). ${fix}`);
}
