import { join, resolve } from 'node:path';
import { z } from 'zod';
import { usableCores } from '../compute/cores.js';
import { homeFolder } from '../compute/folders.js';
import { UserError } from '../core/errors.js';

export const QUEUES = ['evaluate', 'train'] as const;

const variables = z.object({
  AEB_ARTIFACTS: z.string().optional(),
  AEB_OPERATORS: z.string().optional(),
  AEB_PROCESSES: z.coerce.number().int().min(1).max(1024).optional(),
  AEB_PROVIDER: z.string().toLowerCase().default('cpu'),
  AEB_QUEUES: z
    .string()
    .transform((list) => list.split(',').map((name) => name.trim()))
    .pipe(z.array(z.enum(QUEUES)))
    .default([...QUEUES]),
  AEB_TRAINER: z.string().optional(),
  AEB_TRAIN_DEVICE: z.enum(['auto', 'cpu', 'cuda', 'mps']).default('auto'),
  AEB_WEBHOOK_URL: z.url({ protocol: /^https?$/ }).optional(),
});

/** What runs code or holds a secret is set on the worker, through its environment, and never in a run's config. */
export interface WorkerSettings {
  artifacts: string;
  operatorModule?: string;
  processes: number;
  provider: string;
  queues: (typeof QUEUES)[number][];
  trainerCommand?: string;
  trainDevice: string;
  webhookUrl?: string;
}

/** Each process holds its own copy of the models, which a GPU has room for only a few times. */
const MAX_ACCELERATED_PROCESSES = 4;

export function readSettings(env: NodeJS.ProcessEnv = process.env): WorkerSettings {
  const parsed = variables.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new UserError(`The variable ${String(path[0])} is not valid: ${message}. Correct or unset it.`);
  }
  const set = parsed.data;
  const most = set.AEB_PROVIDER === 'cpu' ? Infinity : MAX_ACCELERATED_PROCESSES;
  return {
    artifacts: resolve(set.AEB_ARTIFACTS ?? join(homeFolder(env), 'artifacts')),
    operatorModule: set.AEB_OPERATORS && resolve(set.AEB_OPERATORS),
    processes: set.AEB_PROCESSES ?? Math.min(usableCores(), most),
    provider: set.AEB_PROVIDER,
    queues: set.AEB_QUEUES,
    trainerCommand: set.AEB_TRAINER,
    trainDevice: set.AEB_TRAIN_DEVICE,
    webhookUrl: set.AEB_WEBHOOK_URL,
  };
}
