import { copyFileSync, existsSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { lastLines } from '../../system/programs/run.js';

const LOG_NAMES = ['temporal', 'postgres', 'worker', 'supervisor'] as const;
export type LogName = (typeof LOG_NAMES)[number];

export const MAX_LOG_BYTES = 10 * 2 ** 20;

export function logPath(home: string, name: LogName): string {
  return join(home, 'logs', `${name}.log`);
}

/** The end of a log, as part of a message. */
export function quoteLog(home: string, name: LogName): string {
  const path = logPath(home, name);
  return `${path} ends with:\n${existsSync(path) ? lastLines(readFileSync(path, 'utf8'), 8).slice(-2000) : ''}`;
}

/** Copies and truncates, since the services keep their logs open. One older part is kept. */
export function rotateLogs(home: string): void {
  for (const path of LOG_NAMES.map((name) => logPath(home, name))) {
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= MAX_LOG_BYTES) continue;
    copyFileSync(path, `${path}.1`);
    truncateSync(path);
  }
}
