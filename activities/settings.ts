import { join, resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/util/errors.js';
import type { BucketAddress } from '../db/bucket.js';
import { type CodeSettings, codeSettings } from '../models/registered-code.js';
import { usableProcesses } from '../system/cores.js';
import { homeFolder } from '../system/folders.js';

const QUEUES = ['evaluate', 'train'] as const;

const BUCKET_URL = /^s3:\/\/([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(?:\/(.*))?$/;

const variables = z.object({
  AEB_AGENTS: z
    .string()
    .refine((value) => !/^\w+:\/\/|^\{/.test(value), 'expected the path of a YAML file')
    .optional(),
  AEB_ARTIFACTS: z
    .string()
    .refine((value) => !/^\w+:\//.test(value) || BUCKET_URL.test(value), 'expected a folder or s3://bucket/prefix')
    .optional(),
  AEB_ARTIFACT_CACHE_GB: z.coerce.number().positive().default(20),
  AEB_DRAIN_SECONDS: z.coerce.number().min(0).max(86_400).default(2),
  AEB_ENVIRONMENTS: z.string().optional(),
  AEB_HANG_SECONDS: z.coerce.number().min(1).default(20),
  AEB_LOCAL_WORKER: z.stringbool().optional(),
  AEB_METRICS_ADDRESS: z
    .string()
    .regex(/^([\d.]+|\[[\da-f:]+\]):\d+$/i, 'expected an IP address and a port, such as 127.0.0.1:9464')
    .optional(),
  AEB_OPERATORS: z.string().optional(),
  AEB_PROCESSES: z.coerce.number().int().min(1).max(1024).optional(),
  AEB_PROVIDER: z.string().toLowerCase().default('cpu'),
  AEB_QUEUES: z
    .string()
    .transform((list) => list.split(',').map((name) => name.trim()))
    .pipe(z.array(z.enum(QUEUES)))
    .default([...QUEUES]),
  AEB_STRETCH_SECONDS: z.coerce.number().min(0).max(3600).default(15),
  AEB_TRAINER: z.string().optional(),
  AEB_TRAIN_DEVICE: z.enum(['auto', 'cpu', 'cuda', 'mps']).default('auto'),
  AEB_WEBHOOK_URL: z.url({ protocol: /^https?$/ }).optional(),
});

/** What runs code or holds a secret is set on the worker, through its environment, and never in a run's config. */
export interface WorkerSettings {
  /** Says how to reach each agent. */
  agentsFile?: string;
  /** The same for the tools, graders and generators of own tasks. */
  environmentsFile?: string;
  /** The store's folder; with a bucket, this machine's cache of it. */
  artifacts: string;
  bucket?: BucketAddress;
  code: CodeSettings;
  drainSeconds: number;
  /** The least time without progress after which a job or a trainer counts as hung. */
  hangSeconds: number;
  /** Whether a client starts a worker beside itself. Unset, it depends on which servers are external. */
  localWorker?: boolean;
  metricsAddress?: string;
  operatorModule?: string;
  processes: number;
  provider: string;
  queues: (typeof QUEUES)[number][];
  /** How long one activity goes on with a search. A generation that takes longer is shared out as shards. */
  evolveSeconds: number;
  trainerCommand?: string;
  trainDevice: string;
  webhookUrl?: string;
}

/** Each process holds its own copy of the models, which a GPU has room for only a few times. */
const MAX_ACCELERATED_PROCESSES = 4;

function storeSettings(
  { AEB_ARTIFACTS: given, AEB_ARTIFACT_CACHE_GB: gigabytes }: z.output<typeof variables>,
  env: NodeJS.ProcessEnv,
): Pick<WorkerSettings, 'artifacts' | 'bucket'> {
  const [, name, path = ''] = BUCKET_URL.exec(given ?? '') ?? [];
  if (!name) return { artifacts: resolve(given ?? join(homeFolder(env), 'artifacts')) };
  const prefix = path
    .split('/')
    .map((part) => part && `${part}/`)
    .join('');
  return {
    artifacts: join(homeFolder(env), 'artifact-cache'),
    bucket: { name, prefix, env, cacheBytes: 1e9 * gigabytes },
  };
}

export function readSettings(env: NodeJS.ProcessEnv = process.env): WorkerSettings {
  // A file of variables that was saved on Windows leaves a carriage return on each value.
  const given = Object.entries(env).map(([name, value]) => [name, value?.trim()]);
  const parsed = variables.safeParse(Object.fromEntries(given.filter(([, value]) => value)));
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new UserError(`The variable ${String(path[0])} is not valid: ${message}. Correct or unset it.`);
  }
  const set = parsed.data;
  const most = set.AEB_PROVIDER === 'cpu' ? Infinity : MAX_ACCELERATED_PROCESSES;
  return {
    ...storeSettings(set, env),
    agentsFile: set.AEB_AGENTS && resolve(set.AEB_AGENTS),
    environmentsFile: set.AEB_ENVIRONMENTS && resolve(set.AEB_ENVIRONMENTS),
    code: codeSettings(env),
    drainSeconds: set.AEB_DRAIN_SECONDS,
    hangSeconds: set.AEB_HANG_SECONDS,
    localWorker: set.AEB_LOCAL_WORKER,
    metricsAddress: set.AEB_METRICS_ADDRESS,
    operatorModule: set.AEB_OPERATORS && resolve(set.AEB_OPERATORS),
    processes: set.AEB_PROCESSES ?? Math.min(usableProcesses(), most),
    provider: set.AEB_PROVIDER,
    queues: set.AEB_QUEUES,
    evolveSeconds: set.AEB_STRETCH_SECONDS,
    trainerCommand: set.AEB_TRAINER,
    trainDevice: set.AEB_TRAIN_DEVICE,
    webhookUrl: set.AEB_WEBHOOK_URL,
  };
}
