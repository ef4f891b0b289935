import { join } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import { SCORE_KINDS } from '../../core/config/schema.js';
import { recipeSchema } from '../../core/recipes/recipe.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import { UserError } from '../../core/util/errors.js';
import { refuseNewer } from '../../core/util/format-version.js';
import { domainNamed } from '../../domains/index.js';
import { COLLECTION_FILE, fileInside } from '../../files/inside.js';
import { readJson } from '../../files/json.js';
import { isFile } from '../../system/files.js';
import { taskOf } from '../../tasks/index.js';

export const COLLECTION_FORMAT_VERSION = 2;
/** Of a task without one class a sample, whose truths are in a file of their own. */
export const VERSION_WITH_TRUTHS = 3;
/** Of agents on the user's own tasks, which it holds whole. */
export const VERSION_WITH_OWN_TASKS = 4;

const index = z.number().int().min(0);
const prediction = z.number().int().min(NO_ANSWER);

/** What a collection of samples and one of tasks both say of themselves, and of each challenge. */
export const COLLECTION_FIELDS = {
  formatVersion: z.literal([1, COLLECTION_FORMAT_VERSION, VERSION_WITH_TRUTHS, VERSION_WITH_OWN_TASKS]),
  name: z.string(),
  domain: z.string(),
  runId: z.string(),
  digest: z.string(),
};
export const CHALLENGE_FIELDS = { id: z.string(), recipe: recipeSchema, description: z.string(), family: z.string() };

const collectionSchema = z.object({
  ...COLLECTION_FIELDS,
  /** Absent for the domain's default. */
  task: z.string().optional(),
  /** A sample's random draws follow from this and its `key`. */
  seed: z.number(),
  /** The run's `search.minFidelity`. */
  minFidelity: z.number(),
  /** The run's `conditions`, as its config states them. */
  conditions: z.union([z.string(), z.record(z.string(), z.unknown())]).default('all'),
  /** The run's data had no labels, so a `label` is the prediction of `model` on the clean sample. */
  unlabelled: z.boolean().default(false),
  classNames: z.array(z.string()),
  /** The class of each label in the run's data. */
  outputOf: z.array(z.tuple([z.string(), index])),
  /** Only in version 3: the classes that the truths name, as the data lists them. */
  dataLabels: z
    .object({
      labels: z.array(z.string()),
      dataClassNames: z.array(z.string()).optional(),
      dataClassIds: z.array(z.number().int()).optional(),
    })
    .optional(),
  /** The task's, as the run judged `model` by them. */
  settings: z.record(z.string(), z.unknown()).optional(),
  /** The target whose predictions the changed samples come with. */
  model: z.object({
    name: z.string(),
    sha256: z.string(),
    output: z.string(),
    outputs: z.array(z.string()).optional(),
    scores: z.enum(SCORE_KINDS),
  }),
  preprocessing: z.object({ description: z.string(), view: z.unknown(), encoding: z.unknown() }),
  challenges: z
    .array(
      z.object({
        ...CHALLENGE_FIELDS,
        /** The fidelity that its changes need, or null where no gate applies. Default: the collection's. */
        minFidelity: z.number().nullish(),
        /** Of `model`, on the originals. */
        flipRate: z.number(),
        validShare: z.number(),
        coverage: z.number(),
        /** How many changed samples it has. */
        changed: index,
        /** The operators of its recipe that move or cover a truth. A replay makes their geometry again. */
        moving: z.array(z.string()).optional(),
      }),
    )
    .min(1),
  /** The files under `artifacts/`, which the preprocessing names. */
  artifacts: z.array(z.hash('sha256')).default([]),
  /** The clean held-out samples. Those of one `cluster` belong together, and count as one in an interval. */
  originals: z
    .array(
      z.object({
        file: z.string().optional(),
        sourceIndex: index,
        key: index,
        /** These two only in a task with classes. */
        label: index.optional(),
        prediction: prediction.optional(),
        /** In their place: how many of the sample's parts `model` gets right, of how many. */
        passed: index.optional(),
        judged: index.optional(),
        cluster: z.number().optional(),
      }),
    )
    .min(1),
});

export type Collection = z.output<typeof collectionSchema>;

export type CollectedChallenge = Collection['challenges'][number];

/** Null where no gate applies. */
export function challengeGate(collection: Collection, { minFidelity }: CollectedChallenge): number | null {
  return minFidelity === undefined ? collection.minFidelity : minFidelity;
}

/** A class that does not exist, or a sample or challenge that is there twice, would be scored without a word. */
function checkReferences(collection: Collection, context: z.RefinementCtx): void {
  const { classNames, outputOf, originals, challenges, dataLabels, settings } = collection;
  const task = taskOf({ domain: collection.domain, task: collection.task });
  const isClass = (label = Infinity): boolean => label < classNames.length;
  const repeats = (keys: unknown[]): boolean => new Set(keys).size < keys.length;
  const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  if (task.classes) {
    if (!outputOf.every(([, label]) => isClass(label))) refuse('outputOf', 'a class is not among classNames');
    if (classNames.length < 2) refuse('classNames', 'there are fewer than two');
    if (!originals.every(({ label }) => isClass(label))) refuse('originals', 'a label is not among classNames');
    if (originals.some(({ prediction }) => prediction === undefined)) refuse('originals', 'one has no prediction');
  } else {
    if (!dataLabels) refuse('dataLabels', 'they are missing');
    if (!originals.every(({ passed = Infinity, judged = 0 }) => passed <= judged))
      refuse('originals', 'one lacks "passed" or "judged"');
    if (task.move && challenges.some(({ moving }) => !moving)) refuse('challenges', 'one lacks "moving"');
  }
  for (const { path, message } of task.settings?.schema.safeParse(settings).error?.issues ?? [])
    refuse(['settings', ...path].join('.'), message);
  if (repeats(originals.map(({ sourceIndex }) => sourceIndex))) refuse('originals', 'one is there twice');
  if (repeats(challenges.map(({ id }) => id))) refuse('challenges', 'one is there twice');
}

const FIX = 'Name a folder that "aeb export" wrote.';

export function checkedManifest<T>(folder: string, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [{ path: where, message }] = parsed.error.issues;
  throw new UserError(`${join(folder, COLLECTION_FILE)} is damaged at "${where.join('.')}" (${message}). ${FIX}`);
}

/** A collection of any domain, of which only the version and the domain are checked. */
export async function readManifest(folder: string): Promise<{ domain: string }> {
  const path = join(folder, COLLECTION_FILE);
  if (!(await isFile(path))) throw new UserError(`${folder} has no ${COLLECTION_FILE}. ${FIX}`);
  const raw = await readJson(await fileInside(folder, COLLECTION_FILE), LIMITS.jsonBytes, FIX);
  refuseNewer(path, raw, VERSION_WITH_OWN_TASKS);
  return checkedManifest(folder, z.looseObject({ domain: z.string() }), raw);
}

export async function readCollection(folder: string): Promise<Collection> {
  const manifest = await readManifest(folder);
  const preprocessingSchema = domainNamed(manifest.domain).preprocess.schema;
  const collection = checkedManifest(folder, collectionSchema.superRefine(checkReferences), manifest);
  checkedManifest(folder, z.object({ preprocessing: preprocessingSchema }), collection);
  return collection;
}
