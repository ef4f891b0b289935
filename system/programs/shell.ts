import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';

/** Time to write a checkpoint after SIGTERM. */
const STOP_GRACE_SECONDS = 8;
const OUR_SECRETS = /^(DATABASE_URL$|AEB_WEBHOOK_URL$|TEMPORAL_)/;

/** Stops the process group once our end of descriptor 3 closes, as on `kill -9` of the worker. */
const WATCHDOG = `(trap '' TERM; cat <&3; kill -TERM 0; sleep ${STOP_GRACE_SECONDS}; kill -KILL 0) >/dev/null 2>&1 &`;

export const NOT_RUNNABLE_EXITS = [126, 127];

export function withoutOurSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !OUR_SECRETS.test(name)));
}

export interface Shell {
  child: ChildProcessWithoutNullStreams;
  /** Sends its group SIGTERM, and SIGKILL some seconds later. */
  stop(): void;
  /** Its exit code, or the signal that ended it. By then nothing of its group is left. */
  ended: Promise<[code: number | null, signal: string | null]>;
}

/** Starts a user's shell command in a process group of its own, which never outlives this process. */
export function startShell(words: string, args: string[], env: NodeJS.ProcessEnv, cwd?: string): Shell {
  const child = spawn('sh', ['-c', `${WATCHDOG}\n${words}${args.length > 0 ? ' "$@"' : ''}`, 'sh', ...args], {
    cwd,
    env: { PYTHONUNBUFFERED: '1', ...withoutOurSecrets(env) },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const killGroup = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group is already gone.
    }
  };
  // A command that ends early breaks the pipe; its exit tells why.
  child.stdin.on('error', () => {});
  // The shell in front of a stopped command dies of the SIGTERM at once, while the command still cleans up.
  child.on('exit', () => child.stdio[3]?.destroyed || killGroup());
  const ended = new Promise<[number | null, string | null]>((resolve, reject) => {
    child.on('error', reject).on('close', (...ending) => resolve(ending));
  }).finally(killGroup);
  return { child, stop: () => void child.stdio[3]?.destroy(), ended };
}
