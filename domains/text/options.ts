import { z } from 'zod';

const column = z.union([z.string().min(1), z.number()]).pipe(z.coerce.string());

export const modelOptions = z.object({
  /** Longer texts lose their end. */
  maxTokens: z.number().int().min(8).max(100_000).optional(),
});

export const dataOptions = z.object({
  /** One column, or the two of a pair. */
  textColumns: z.union([column, z.array(column).min(1).max(2)]).optional(),
  labelColumn: column.optional(),
  /** The names of all the columns, for a file that has no header. */
  header: z.array(column).min(2).optional(),
  /** Which part to read of a JSON file that holds several tasks, as AdvGLUE's does. */
  task: z.string().min(1).optional(),
  groups: z.array(z.string()).default([]),
});

export const hardenOptions = z.object({
  /** The embeddings of the tokens that changes bring in, or the layers too. */
  trains: z.enum(['tokens', 'all']).default('tokens'),
  /** The longest step of a token's embedding, as a share of a typical one's length. 0 trains all weights alike. */
  tokenRate: z.number().min(0).max(1).default(0.12),
});

export type DataOptions = z.output<typeof dataOptions>;
