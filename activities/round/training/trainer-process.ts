import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { UserError } from '../../../core/util/errors.js';
import { packagePath } from '../../../system/package.js';
import { likelyCause } from '../../../system/programs/crash.js';
import type { Hang } from '../../../system/programs/hang.js';
import { providePython } from '../../../system/programs/python.js';
import { NOT_RUNNABLE_EXITS, startShell } from '../../../system/programs/shell.js';
import type { WorkerSettings } from '../../settings.js';
import { TrainerWatch } from './trainer-watch.js';

/** For each view and each of its samples. */
const scoresSchema = z.array(z.array(z.number()));

const eventSchema = z.discriminatedUnion('event', [
  z.object({
    event: z.literal('ready'),
    step: z.number().int().min(0),
    device: z.string().optional(),
    precision: z.string().optional(),
    population: z.string().nullish(),
    recentScores: z.array(scoresSchema).optional(),
  }),
  z.object({ event: z.literal('scores'), step: z.number(), scores: scoresSchema }),
  z.object({ event: z.literal('progress'), step: z.number(), loss: z.number().nullish() }),
  z.object({ event: z.literal('checkpoint'), step: z.number() }),
  z.object({
    event: z.literal('done'),
    loss: z.number().nullish(),
    forwardSamples: z.number().default(0),
    learningRate: z.number().optional(),
  }),
  z.object({ event: z.literal('error'), message: z.string() }),
]);

export type TrainerEvent = z.output<typeof eventSchema>;
type Ready = Extract<TrainerEvent, { event: 'ready' }>;
export type TrainerDone = Extract<TrainerEvent, { event: 'done' }>;

/** Where a trainer stands once it is ready. */
export interface TrainerState {
  step: number;
  /** From the last frame that its checkpoint covers. */
  population: string | null;
  /** Null if the trainer gives no scores. Each step's can be taken once. */
  scoresOf: ((step: number) => Promise<number[][]>) | null;
}

export interface TrainerOrder {
  /** Written to `job.json` in `folder`; docs/reference/trainer.md gives its fields. */
  job: object;
  folder: string;
  probe: Uint8Array;
  frames(trainer: TrainerState): AsyncIterable<Uint8Array>;
  onEvent(event: TrainerEvent): void;
  signal: AbortSignal;
  /** Multiplies the time after which the trainer counts as hung. */
  hangFactor?: number;
}

const USER_ERROR_EXIT = 2;

/** The shell words that start the trainer, and what they need in the environment. */
async function commandOf(
  settings: WorkerSettings,
  log: (line: string) => void,
): Promise<{ words: string; env: NodeJS.ProcessEnv }> {
  if (settings.trainerCommand) return { words: settings.trainerCommand, env: {} };
  const env = {
    AEB_TRAINER_PYTHON: await providePython(log),
    PYTHONPATH: packagePath('trainer'),
    PYTHONDONTWRITEBYTECODE: '1',
  };
  return { words: 'exec "$AEB_TRAINER_PYTHON" -m aeb_trainer', env };
}

function parseEvent(line: string): TrainerEvent | undefined {
  try {
    return eventSchema.parse(JSON.parse(line));
  } catch {
    // A user's trainer may print whatever else it likes.
    return undefined;
  }
}

/** Runs the trainer, built in or the user's own, through the documented contract. It never outlives the call. */
export async function runTrainer(
  settings: WorkerSettings,
  order: TrainerOrder,
  log: (line: string) => void,
): Promise<TrainerDone> {
  const { signal } = order;
  signal.throwIfAborted();
  const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  aborted.catch(() => {});
  const { words, env } = await Promise.race([commandOf(settings, log), aborted]);
  const jobPath = join(order.folder, 'job.json');
  await writeFile(jobPath, JSON.stringify(order.job, null, 2));

  const { child, stop, ended } = startShell(words, [jobPath], { ...process.env, ...env });
  aborted.catch(stop);
  let hang: Hang | undefined;
  const watch = new TrainerWatch(child.pid ?? 0, settings.hangSeconds, order.hangFactor ?? 1, (found) => {
    hang = found;
    // Its group ends with it.
    child.kill('SIGKILL');
  });

  let [errors, feedFailure, isFed]: [string, unknown, boolean] = ['', undefined, false];
  let last: TrainerEvent | undefined;
  // A write to a trainer that has ended is no failure of the feed, and must not hide the trainer's own error.
  const write = (frame: Uint8Array): Promise<boolean> =>
    new Promise((resolve) => child.stdin.write(frame, (error) => resolve(!error)));
  const scores = new Map<number, number[][]>();
  let onScores = (): void => {};
  async function scoresOf(step: number): Promise<number[][]> {
    // Here the worker waits for the trainer, whose silence is then its own.
    watch.isStarved = false;
    for (let found = scores.get(step); ; found = scores.get(step)) {
      if (found) {
        watch.isStarved = true;
        scores.delete(step);
        return found;
      }
      await new Promise<void>((resolve) => {
        onScores = resolve;
      });
    }
  }
  async function feed({ step, population = null, recentScores }: Ready): Promise<void> {
    for (const [i, each] of recentScores?.entries() ?? []) scores.set(step - (recentScores?.length ?? 0) + i, each);
    try {
      watch.isStarved = true;
      for await (const frame of order.frames({ step, population, scoresOf: recentScores ? scoresOf : null })) {
        watch.isStarved = false;
        if (!(await write(frame))) return;
        watch.tookFrame();
        watch.isStarved = true;
      }
      child.stdin.end();
    } catch (error) {
      feedFailure = error;
      stop();
    } finally {
      watch.isStarved = false;
    }
  }
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-2000);
  });
  child.stdin.write(order.probe);
  createInterface({ input: child.stdout }).on('line', (line) => {
    const event = parseEvent(line);
    if (!event) return;
    if (event.event === 'scores') {
      scores.set(event.step, event.scores);
      return onScores();
    }
    if (last?.event !== 'done' && last?.event !== 'error') last = event;
    if ('step' in event) watch.reached(event.step);
    order.onEvent(event);
    if (event.event !== 'ready' || isFed) return;
    isFed = true;
    void feed(event);
  });
  const [code, killedBy] = await ended.finally(() => watch.stop());

  signal.throwIfAborted();
  if (feedFailure) throw feedFailure;
  if (hang) throw hang;
  if (code === 0 && last?.event === 'done') return last;
  const cause = last?.event === 'error' ? last.message : errors.trim().split('\n').slice(-6).join('\n');
  if (code === USER_ERROR_EXIT && last?.event === 'error') throw new UserError(cause);
  const ending = [
    `The trainer ended (${killedBy ?? `exit code ${code}`}) without a "done" event.`,
    likelyCause(code, killedBy, 'lower harden.batchSize'),
    cause,
  ]
    .filter(Boolean)
    .join(' ');
  const isBrokenCommand = settings.trainerCommand && [0, USER_ERROR_EXIT, ...NOT_RUNNABLE_EXITS].includes(code ?? -1);
  throw isBrokenCommand
    ? new UserError(`${ending} Check AEB_TRAINER against docs/reference/trainer.md.`)
    : new Error(ending);
}
