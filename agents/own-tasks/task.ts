import { z } from 'zod';
import { recipeSchema } from '../../core/run/changes.js';

export const GRADERS = ['exact', 'number', 'pattern', 'module', 'judge'] as const;

const json = z.json();
export type Json = z.output<typeof json>;
const fields = z.record(z.string(), json);
export type Fields = z.output<typeof fields>;

/** What an episode has to leave behind. Of a state or of arguments, only the keys that are given count. */
export const expectationSchema = z.strictObject({
  state: json.optional(),
  calls: z.array(z.strictObject({ name: z.string(), arguments: fields.optional() })).optional(),
  forbidden: z.array(z.string()).optional(),
});

/** A task as the user wrote it, or as their module made it. */
export const ownTaskSchema = z.object({
  id: z.string(),
  input: z.string().min(1),
  system: z.string().optional(),
  answer: z.string().optional(),
  /** Absent where the state and the calls alone are graded. */
  grader: z.enum(GRADERS).optional(),
  /** The input with `{name}` for each of the `values`, which are ranges of whole numbers or lists to choose from. */
  template: z.string().optional(),
  values: z
    .record(z.string(), z.union([z.strictObject({ min: z.int(), max: z.int() }), z.array(json).min(1)]))
    .optional(),
  /** A JavaScript expression in the values, which runs in the sandbox. */
  solver: z.string().optional(),
  /** What the tools start from. */
  state: json.optional(),
  expect: expectationSchema.optional(),
});
export type OwnTask = z.output<typeof ownTaskSchema>;

/** An own task with the changes that are made to it. It holds all but the code, so a collection needs no other file. */
export const changedTaskSchema = z.object({
  task: ownTaskSchema,
  steps: z.array(recipeSchema.shape.steps.element),
  /** The input in the writer's words. */
  reworded: z.string().optional(),
  /** These two are names in the worker's files. */
  environment: z.string().optional(),
  judge: z.string().optional(),
  maxTurns: z.int().min(1),
  /** From 1 for a repeat of the same episode. */
  trial: z.int().optional(),
});
export type ChangedTask = z.output<typeof changedTaskSchema>;

export const OWN_FAMILY = 'own';
