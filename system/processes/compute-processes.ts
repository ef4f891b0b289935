import { type ChildProcess, fork } from 'node:child_process';
import { UserError } from '../../core/util/errors.js';
import { likelyCause } from '../programs/crash.js';
import { COMPUTE_FLAGS } from '../v8-flags.js';
import { ProgressFile } from './progress-file.js';
import { type JobReply, type JobRequest, type Jobs, WITH_PROGRESS_FILE } from './protocol.js';
import { type HangLimit, watchJob } from './watch.js';

export interface JobOptions {
  signal?: AbortSignal;
  onProgress?: (progress: string) => void;
  /** Goes ahead of the jobs that are waiting. */
  urgent?: boolean;
  /** With this, a job that hangs fails with a `Hang`, and its process is replaced. */
  hangLimit?: HangLimit;
}

export type RunJob<J extends Jobs> = <Name extends keyof J & string>(
  job: Name,
  input: Parameters<J[Name]>[0],
  options?: JobOptions,
) => Promise<Awaited<ReturnType<J[Name]>>>;

export interface JobObserver {
  /** `seconds` leaves out the wait for a process. A job is lost when its process crashes or is killed. */
  onJobEnd(job: string, outcome: 'result' | 'error' | 'lost', seconds: number): void;
  onLoad(waiting: number, busy: number): void;
}

interface Call extends JobRequest, JobOptions {
  startedAt?: number;
  stopWatching?: () => void;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A cancelled job that ends within this time spares its process, and the models loaded in it. */
const CANCEL_GRACE_MS = 1000;

/** Child processes that run one job each at a time. One that crashes fails its job and is replaced. */
export class ComputeProcesses<J extends Jobs> {
  private readonly waiting: Call[] = [];
  /** Each process with the call that it is running, or null when it is free. */
  private readonly processes = new Map<ChildProcess, Call | null>();
  private readonly progressFiles = new Map<ChildProcess, ProgressFile>();

  constructor(
    private readonly entry: string,
    readonly size: number,
    private readonly env: NodeJS.ProcessEnv = process.env,
    private readonly observer?: JobObserver,
  ) {}

  /** Starts the processes now, so that the first job does not wait for them. */
  warm(): void {
    while (this.processes.size < this.size) this.spawn();
  }

  /** The jobs that are running or waiting. */
  get load(): number {
    return this.waiting.length + [...this.processes.values()].filter(Boolean).length;
  }

  readonly run = this.runner<J>();

  /** For any table of jobs that the processes' entry serves. The options of a call go before `defaults`. */
  runner<Table extends Jobs>(defaults: JobOptions = {}): RunJob<Table> {
    return (job, input, options) => this.enqueue({ job, input }, { ...defaults, ...options });
  }

  private async enqueue<Result>(request: JobRequest, options: JobOptions): Promise<Result> {
    const { signal } = options;
    signal?.throwIfAborted();
    let cancel = (): void => {};
    try {
      const result = await new Promise((resolve, reject) => {
        const call: Call = { ...request, ...options, resolve, reject };
        cancel = () => this.cancel(call);
        signal?.addEventListener('abort', cancel);
        if (options.urgent) this.waiting.unshift(call);
        else this.waiting.push(call);
        this.dispatch();
      });
      return result as Result;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    for (const call of this.waiting.splice(0)) call.reject(new Error('The worker is shutting down.'));
    for (const child of this.processes.keys()) child.kill('SIGKILL');
  }

  private cancel(call: Call): void {
    call.reject(call.signal?.reason);
    const place = this.waiting.indexOf(call);
    if (place >= 0) this.waiting.splice(place, 1);
    setTimeout(() => {
      for (const [child, running] of this.processes) if (running === call) child.kill('SIGKILL');
    }, CANCEL_GRACE_MS).unref();
  }

  private dispatch(): void {
    while (this.waiting.length > 0) {
      const free = [...this.processes].find(([child, call]) => call === null && !child.killed)?.[0];
      if (!free && this.processes.size >= this.size) break;
      const child = free ?? this.spawn();
      const call = this.waiting.shift() as Call;
      call.startedAt = performance.now();
      this.processes.set(child, call);
      child.send({ job: call.job, input: call.input } satisfies JobRequest);
      this.watch(child, call);
    }
    this.observer?.onLoad(this.waiting.length, [...this.processes.values()].filter(Boolean).length);
  }

  private watch(child: ChildProcess, call: Call): void {
    const file = this.progressFiles.get(child);
    if (!file || !child.pid || !call.hangLimit) return;
    call.stopWatching = watchJob(child.pid, file, call.hangLimit, (hang) => {
      call.reject(hang);
      child.kill('SIGKILL');
    });
  }

  private end(call: Call | null | undefined, outcome: 'result' | 'error' | 'lost'): void {
    call?.stopWatching?.();
    if (call?.startedAt) this.observer?.onJobEnd(call.job, outcome, (performance.now() - call.startedAt) / 1000);
  }

  private spawn(): ChildProcess {
    const file = ProgressFile.create();
    const child = fork(this.entry, file ? [WITH_PROGRESS_FILE] : [], {
      serialization: 'advanced',
      // Pictures are decoded on these threads, of which Node has four however many cores there are.
      env: { UV_THREADPOOL_SIZE: String(Math.max(4, this.size + 2)), ...this.env },
      execArgv: COMPUTE_FLAGS,
      stdio: [0, 2, 2, 'ipc', file?.descriptor ?? 'ignore'],
    });
    this.processes.set(child, null);
    if (file) this.progressFiles.set(child, file);
    child.on('message', (reply: JobReply) => this.receive(child, reply));
    const lose = (ending: unknown, cause = ''): void => {
      child.kill('SIGKILL');
      const what = this.progressFiles.get(child)?.read().what;
      const message = `A compute process ended unexpectedly (${ending})${what ? ` in ${what}` : ''}. ${cause}`;
      this.processes.get(child)?.reject(new Error(message.trim()));
      this.progressFiles.get(child)?.close();
      this.progressFiles.delete(child);
      this.end(this.processes.get(child), 'lost');
      this.processes.delete(child);
      this.dispatch();
    };
    child.on('error', lose);
    child.on('exit', (code, signal) =>
      lose(signal ?? `exit code ${code}`, likelyCause(code, signal, 'lower AEB_PROCESSES')),
    );
    return child;
  }

  private receive(child: ChildProcess, reply: JobReply): void {
    const call = this.processes.get(child);
    if (!call) return;
    if (reply.kind === 'progress') {
      call.onProgress?.(reply.progress);
      return;
    }
    this.end(call, reply.kind);
    if (reply.kind === 'result') call.resolve(reply.result);
    else if (reply.isUserError) call.reject(new UserError(reply.message));
    else call.reject(Object.assign(new Error(reply.message), { stack: reply.stack, code: reply.code }));
    this.processes.set(child, null);
    this.dispatch();
  }
}
