import PQueue from 'p-queue';
import { messageOf } from '../../../core/util/errors.js';
import { duration } from '../../../core/util/format.js';
import { packagePath } from '../../../system/package.js';
import { ComputeProcesses, type RunJob } from '../../../system/processes/compute-processes.js';
import { withoutOurSecrets } from '../../../system/programs/shell.js';
import { type Environment, EnvironmentFailure, type EnvironmentModule } from './environment.js';
import { type ModuleJobs, moduleJobs } from './module-jobs.js';

/** A process that was ended for a hang is started anew by the next job, which must not be blamed for that time. */
const LOADING_SECONDS = 60;

function environmentOf(run: RunJob<ModuleJobs>, close: () => void): Environment {
  const failing = (kind: EnvironmentFailure['kind'], what: string) => (error: unknown) => {
    throw new EnvironmentFailure(kind, `${what} failed: ${messageOf(error)}`);
  };
  return {
    close,
    offer: () => run('offer', null),
    generate: (seed) => run('generate', seed),
    during(start, episode) {
      let state = start;
      return episode({
        state: async () => state,
        async call(call) {
          const after = await run('call', { call, state }).catch(failing('tool', `the tool ${call.name}`));
          state = after.state;
          return after.result;
        },
        async grade(task, finish) {
          const { passed, reason } = await run('grade', { ...finish, task }).catch(failing('grader', 'the grader'));
          return passed ? undefined : reason || 'The grader did not accept it.';
        },
      });
    },
  };
}

export function builtInEnvironment(module: EnvironmentModule): Environment {
  const jobs = moduleJobs(async () => module);
  return environmentOf(((name, input) => jobs[name](input as never)) as RunJob<ModuleJobs>, () => {});
}

/** A user's module runs in processes of its own, so that one that hangs or crashes costs an episode and not the worker. */
export function moduleEnvironment(
  path: string,
  { concurrency, timeoutSeconds }: { concurrency: number; timeoutSeconds: number },
  env: NodeJS.ProcessEnv,
): Environment {
  const entry = packagePath('dist', 'agents', 'own-tasks', 'environments', 'module-process.js');
  const own = { ...withoutOurSecrets(env), AEB_ENVIRONMENT_MODULE: path };
  const all = Array.from({ length: concurrency }, () => new ComputeProcesses<ModuleJobs>(entry, 1, own));
  const [free, loaded] = [[...all], new Set<unknown>()];
  const queue = new PQueue({ concurrency });
  const within = <T>(seconds: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    const signal = AbortSignal.timeout(1000 * seconds);
    return work(signal).catch((error) =>
      Promise.reject(signal.aborted ? new Error(`no end after ${duration(seconds)}`) : error),
    );
  };
  const run = (name: keyof ModuleJobs, input: never): Promise<unknown> =>
    queue.add(async () => {
      const pool = free.pop() as ComputeProcesses<ModuleJobs>;
      try {
        if (!loaded.delete(pool)) await within(LOADING_SECONDS, (signal) => pool.run('offer', null, { signal }));
        const result = await within(timeoutSeconds, (signal) => pool.run(name, input, { signal }));
        loaded.add(pool);
        return result;
      } finally {
        free.push(pool);
      }
    });
  return environmentOf(run as RunJob<ModuleJobs>, () => {
    for (const pool of all) pool.close();
  });
}
