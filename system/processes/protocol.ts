export type ReportProgress = (progress: string) => void;

/** Functions that a compute process offers. Inputs and results cross the process boundary by structured cloning. */
export type Jobs = Record<string, (input: never, report: ReportProgress) => Promise<unknown>>;

/** The argument that tells a compute process that it has a progress file. */
export const WITH_PROGRESS_FILE = '--progress-file';

export interface JobRequest {
  job: string;
  input: unknown;
}

export type JobReply =
  | { kind: 'progress'; progress: string }
  | { kind: 'result'; result: unknown }
  | { kind: 'error'; message: string; stack?: string; code?: unknown; isUserError: boolean };
