// Where runs and schedules stand, as the library, the command and the dashboard show it.
import type { Note, Progress, RunError, RunStatus } from './run.js';

export interface RunSummary {
  runId: string;
  name: string;
  status: RunStatus;
  /** It is `running`, and goes on only when its challenges are decided. */
  awaitsReview: boolean;
  schedule: string | null;
  startedAt: string;
  endedAt: string | null;
}

export interface RunState extends RunSummary {
  /** It has a rate and a time left only while they hold. */
  progress: Progress;
  /** For how long a running run has finished no work, once that is long. */
  quietSeconds: number | null;
  /** Done so far, over all the rounds' searches. */
  generations: number;
  queries: number;
  /** Why an open run is not moving, if that is known. */
  waitingFor: string | null;
  /** The Temporal of an open run, if it is not the one that this client uses. */
  otherTemporal: string | null;
  error: RunError | null;
  notes: Note[];
}

export interface ScheduleState {
  name: string;
  cron: string;
  timezone: string;
  /** A deleted schedule starts no more nights, and keeps its champions. */
  state: 'active' | 'paused' | 'deleted';
  nextRun: string | null;
  champion: { version: number; file: string };
  /** The oldest first. Version 0 is the model in the config. */
  history: { version: number; file: string; runId: string; reason: string; promotedAt: string }[];
  /** The latest first. */
  nights: (RunSummary & { promoted: boolean | null; reason: string | null })[];
}
