import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { z } from 'zod';
import { isFile } from '../../compute/onnx/model-files.js';
import { SCORE_KINDS } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { recipeSchema } from '../../core/recipe.js';
import { readTextFile } from '../../domains/files/text.js';
import { domainNamed } from '../../domains/index.js';

export const COLLECTION_FILE = 'collection.json';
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
  classNames: z.array(z.string()).min(2),
  /** The class of each label in the run's data. */
  outputOf: z.array(z.tuple([z.string(), index])),
  /** The target whose predictions the changed samples come with. */
  model: z.object({ name: z.string(), sha256: z.string(), output: z.string(), scores: z.enum(SCORE_KINDS) }),
  preprocessing: z.object({ description: z.string(), view: z.unknown(), encoding: z.unknown() }),
  challenges: z
    .array(
      z.object({
        id: z.string(),
        recipe: recipeSchema,
        description: z.string(),
        family: z.string(),
        /** Of `model`, on the originals. */
        flipRate: z.number(),
        validShare: z.number(),
        coverage: z.number(),
        /** How many changed samples it has. */
        changed: index,
      }),
    )
    .min(1),
  /** The files under `artifacts/`, which the preprocessing names. */
  artifacts: z.array(z.hash('sha256')).default([]),
  /** The clean held-out samples. */
  originals: z
    .array(z.object({ file: z.string().optional(), sourceIndex: index, key: index, label: index, prediction: index }))
    .min(1),
});

export type Collection = z.output<typeof collectionSchema>;

/** The real path of a file that a collection names. Collections are passed around, so none may point elsewhere. */
export async function fileInside(folder: string, name: string): Promise<string> {
  const root = await realpath(folder);
  const named = resolve(root, name.replaceAll('\\', '/'));
  const isOutside = (path: string): boolean =>
    isAbsolute(relative(root, path)) || relative(root, path).split(sep)[0] === '..';
  const path = isOutside(named) ? named : await realpath(named).catch(() => named);
  if (isOutside(path)) {
    throw new UserError(
      `"${name}" leads outside the collection ${folder}. Put the file itself inside the folder, not a link to it.`,
    );
  }
  if (await isFile(path)) return path;
  throw new UserError(`The collection ${folder} lacks the file ${name}. Copy the whole folder, or export it again.`);
}

export async function readCollection(folder: string): Promise<Collection> {
  const path = join(folder, COLLECTION_FILE);
  const fix = 'Name a folder that "aeb export" wrote.';
  if (!(await isFile(path))) throw new UserError(`${folder} has no ${COLLECTION_FILE}. ${fix}`);
  const text = await readTextFile(await fileInside(folder, COLLECTION_FILE), MAX_BYTES);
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
  const checked = <T>(schema: z.ZodType<T>, value: unknown): T => {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const [{ path: where, message }] = parsed.error.issues;
    throw new UserError(`${path} is damaged at "${where.join('.')}" (${message}). ${fix}`);
  };
  const collection = checked(collectionSchema, raw);
  checked(z.object({ preprocessing: domainNamed(collection.domain).preprocessingSchema }), collection);
  return collection;
}
