import { isOpen, type Note } from '../core/run/run.js';
import type { RunState } from '../core/run/state.js';
import { count, duration, percent } from '../core/util/format.js';
import { log, plain } from '../system/terminal.js';
import type { RunHandle } from './run-handle.js';

const BAR_WIDTH = 16;
/** A log file gets a line at most this often within a phase. */
const LOG_EVERY_MS = 5000;

export function progressLine(state: RunState): string {
  const elsewhere = state.otherTemporal ? `  (in the Temporal at ${state.otherTemporal}, not in this one)` : '';
  return phaseLine(state) + elsewhere;
}

function phaseLine({ status, progress, waitingFor, quietSeconds }: RunState): string {
  const { phase, detail, fraction, bestFlipRate, queriesPerSecond, secondsLeft } = progress;
  if (status === 'paused') return `paused at: ${detail}`;
  if (waitingFor) return `waiting for ${waitingFor}`;
  const filled = Math.round((fraction ?? 0) * BAR_WIDTH);
  const figures = [
    bestFlipRate !== undefined && `best ${percent(bestFlipRate)}`,
    queriesPerSecond !== undefined && `${count(queriesPerSecond)} queries/s`,
    secondsLeft !== undefined && `${duration(secondsLeft)} left`,
    quietSeconds !== null && `nothing finished for ${duration(quietSeconds)}`,
  ];
  const bar = fraction === undefined ? '' : ` [${'#'.repeat(filled)}${'.'.repeat(BAR_WIDTH - filled)}]`;
  return [phase + bar, ...figures, detail].filter(Boolean).join('  ');
}

export function noteLine({ level, text }: Note): string {
  return level === 'warning' ? `Warning: ${text}` : text;
}

/** Shows a run's notes and progress on standard error. Returns false if Ctrl-C detached before the run ended. */
export async function showProgress(run: RunHandle): Promise<boolean> {
  const { stderr } = process;
  const clearLine = (): unknown => stderr.isTTY && stderr.write('\r\x1b[K');
  const detached = new AbortController();
  const detach = (): void => detached.abort();
  process.once('SIGINT', detach);
  let [notesShown, loggedAt, loggedKind] = [0, 0, ''];
  try {
    for await (const state of run.follow({ signal: detached.signal })) {
      clearLine();
      for (const note of state.notes.slice(notesShown)) log(noteLine(note));
      notesShown = state.notes.length;
      if (!isOpen(state.status)) return true;
      const kind = `${state.status} ${state.progress.phase} ${state.waitingFor}`;
      if (stderr.isTTY)
        stderr.write(
          plain(progressLine(state))
            .replaceAll('\n', ' ')
            .slice(0, (stderr.columns || 80) - 1),
        );
      else if (kind !== loggedKind || Date.now() - loggedAt > LOG_EVERY_MS) {
        log(progressLine(state));
        [loggedAt, loggedKind] = [Date.now(), kind];
      }
    }
    return false;
  } finally {
    clearLine();
    process.off('SIGINT', detach);
  }
}
