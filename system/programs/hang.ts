import { readdirSync, readFileSync } from 'node:fs';
import { sum } from '../../core/util/arrays.js';

/** A process was ended because it made no progress. */
export class Hang extends Error {
  override readonly name = 'Hang';
}

export const TICK_MS = 1000;
/** Work may take this many times as long as it ever has, since batches and parameters differ. */
const PACE_FACTOR = 100;
/** A first call may load, compile or tune. */
const FIRST_CALL_FACTOR = 10;
/** What a second of computing counts for in code that need not report as it goes. */
export const UNREPORTED_WORK = 1 / 30;
/** What a second of waiting for a disk counts for. */
const DISK_WAIT = 1 / 10;
const CLOCK_TICKS_A_SECOND = 100;

/** How long work may show no progress, by the longest that it has taken so far. */
export function deadlineSeconds(least: number, slowestSeconds: number | null): number {
  return slowestSeconds === null ? FIRST_CALL_FACTOR * least : Math.max(least, PACE_FACTOR * slowestSeconds);
}

interface Usage {
  /** Linux's letter for the state of each process. */
  states: string;
  cpuSeconds: number;
}

/** Null without Linux's /proc. */
function usageOf(pid: number, isGroup: boolean): Usage | null {
  if (process.platform !== 'linux') return null;
  const names = isGroup ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [String(pid)];
  const members = names.flatMap((name) => {
    try {
      const fields = readFileSync(`/proc/${name}/stat`, 'utf8')
        .replace(/^.*\) /s, '')
        .split(' ');
      return !isGroup || Number(fields[2]) === pid ? [fields] : [];
    } catch {
      return [];
    }
  });
  return {
    states: members.map(([state]) => state).join(''),
    cpuSeconds: sum(members.map((fields) => Number(fields[11]) + Number(fields[12]))) / CLOCK_TICKS_A_SECOND,
  };
}

/**
 * The time that a process has had since its last progress. Time in which it waited for a core does not count, and
 * neither does the machine's sleep, since the clock goes by ticks.
 */
export class StallClock {
  seconds = 0;
  /** It is stopped, so no pace can explain its silence. */
  isFrozen = false;
  private cpuSeconds: number | null = null;

  constructor(
    private readonly pid: number,
    private readonly isGroup = false,
  ) {}

  reset(): void {
    [this.seconds, this.cpuSeconds, this.isFrozen] = [0, null, false];
  }

  /** Call it every `TICK_MS` without progress. A second of computing counts for `workWeight`. */
  tick(workWeight: number): void {
    const tick = TICK_MS / 1000;
    const usage = usageOf(this.pid, this.isGroup);
    const before = this.cpuSeconds;
    this.cpuSeconds = usage?.cpuSeconds ?? 0;
    if (before === null) return;
    if (!usage) {
      this.seconds += tick * workWeight;
      return;
    }
    const worked = Math.max(0, this.cpuSeconds - before);
    const isWorking = worked > 0 || usage.states.includes('R');
    this.isFrozen = !isWorking && usage.states.includes('T');
    if (isWorking) this.seconds += Math.min(worked, tick) * workWeight;
    else this.seconds += usage.states.includes('D') ? tick * DISK_WAIT : tick;
  }
}
