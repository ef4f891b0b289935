import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';

const unchanged = (value: string): string => value;
const namesFile = (word: string): boolean => word.startsWith('.') || (word !== '' && existsSync(word));

/** A command's words that name files, such as `train.py` in `python train.py`. */
function resolveCommand(command: string): string {
  const quote = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`);
  if (existsSync(command)) return quote(resolve(command));
  return command.replace(/"[^"]*"|'[^']*'|\S+/g, (word: string, at: number) => {
    const path = word.replace(/^(["'])(.*)\1$/, '$2');
    const isOnPath = at === 0 && !path.includes('/');
    const isFile = /[./]/.test(path) && existsSync(path);
    return isFile && !isOnPath && !isAbsolute(path) ? quote(resolve(path)) : word;
  });
}

/** The worker runs in the home, so each setting comes with the way to make the caller's relative paths absolute. */
const SETTINGS: Record<string, (value: string) => string> = {
  AEB_AGENTS: (value) => resolve(value),
  AEB_ARTIFACTS: (value) => (value.includes('://') ? value : resolve(value)),
  AEB_ARTIFACT_CACHE_GB: unchanged,
  AEB_ENDPOINTS: (value) => resolve(value),
  AEB_ENVIRONMENTS: (value) => resolve(value),
  AEB_HANG_SECONDS: unchanged,
  AEB_METRICS_ADDRESS: unchanged,
  AEB_OPERATORS: (value) => value.replace(/[^,]+/g, (part) => (namesFile(part.trim()) ? resolve(part.trim()) : part)),
  AEB_PROCESSES: unchanged,
  AEB_PROVIDER: unchanged,
  AEB_PYTHON: (value) => (value.includes('/') ? resolve(value) : value),
  AEB_QUEUES: unchanged,
  AEB_STRETCH_SECONDS: unchanged,
  AEB_TRAINER: resolveCommand,
  AEB_TRAIN_DEVICE: unchanged,
  AEB_WEBHOOK_URL: unchanged,
};

/** A variable that the caller leaves unset keeps its current value; an empty one clears it. */
export function mergeSettings(current: Record<string, string>, env: NodeJS.ProcessEnv): Record<string, string> {
  const merged: Record<string, string> = {};
  for (const [name, makeAbsolute] of Object.entries(SETTINGS)) {
    const given = env[name];
    const value = given === undefined ? current[name] : given && makeAbsolute(given);
    if (value) merged[name] = value;
  }
  return merged;
}

/** The environment with exactly these worker settings. */
export function withSettings(env: NodeJS.ProcessEnv, settings: Record<string, string>): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !(name in SETTINGS))), ...settings };
}
