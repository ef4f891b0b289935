import { z } from 'zod';
import {
  CHALLENGE_FIELDS,
  COLLECTION_FIELDS,
  checkedManifest,
  readManifest,
} from '../../collections/format/manifest.js';
import { UserError } from '../../core/util/errors.js';
import { AGENT_DOMAIN } from '../config.js';
import { changedTaskSchema } from '../own-tasks/task.js';

const taskSchema = z.object({
  /** Its `TaskSpec`. */
  order: z.object({
    family: z.string(),
    parameters: z.record(z.string(), z.number()),
    seed: z.number().int(),
    proposal: z.string().optional(),
    own: changedTaskSchema.optional(),
  }),
  /** Tells whether a generator still makes the task that was exported. */
  fingerprint: z.string(),
});

const collectionSchema = z.object({
  ...COLLECTION_FIELDS,
  seed: z.number(),
  /** The agents that it was evolved against. */
  models: z.array(z.string()),
  challenges: z
    .array(
      z.object({
        ...CHALLENGE_FIELDS,
        /** Averaged over `models`. */
        flipRate: z.number(),
        tasks: z.array(taskSchema).min(1),
      }),
    )
    .min(1),
  survey: z.array(taskSchema).min(1),
});

export type TaskCollection = z.output<typeof collectionSchema>;
export type ListedTask = z.output<typeof taskSchema>;

export async function readTaskCollection(folder: string): Promise<TaskCollection> {
  const manifest = await readManifest(folder);
  if (manifest.domain === AGENT_DOMAIN) return checkedManifest(folder, collectionSchema, manifest);
  throw new UserError(
    `${folder} holds changed samples, and no tasks for agents. Name the export of a run with "domain: agent".`,
  );
}
