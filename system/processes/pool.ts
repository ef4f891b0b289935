import { type ChildProcess, fork } from 'node:child_process';
import { UserError } from '../../core/util/errors.js';
import { likelyCause } from '../programs/crash.js';
import { COMPUTE_FLAGS } from '../v8-flags.js';
import { Board } from './board.js';
import { type JobReply, type JobRequest, type Jobs, WITH_BOARD } from './protocol.js';
import { type Patience, watchJob } from './watch.js';

export interface JobOptions {
  signal?: AbortSignal;
  onProgress?: (progress: string) => void;
  /** Goes ahead of the jobs that are waiting. */
  urgent?: boolean;
  /** With this, a job that hangs fails with a `Hang`, and its process is replaced. */
  patience?: Patience;
}

export interface PoolObserver {
  /** `seconds` leaves out the wait for a process. A job is lost when its process crashes or is killed. */
  onJobEnd(job: string, outcome: 'result' | 'error' | 'lost', seconds: number): void;
  onLoad(waiting: number, busy: number): void;
}

interface Task extends JobRequest, JobOptions {
  startedAt?: number;
  stopWatching?: () => void;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A cancelled job that ends within this time spares its process, and the models loaded in it. */
const CANCEL_GRACE_MS = 1000;

/** Child processes that run one job each at a time. One that crashes fails its job and is replaced. */
export class Pool<J extends Jobs> {
  private readonly waiting: Task[] = [];
  /** Each process with the task that it is running, or null when it is free. */
  private readonly processes = new Map<ChildProcess, Task | null>();
  private readonly boards = new Map<ChildProcess, Board>();

  constructor(
    private readonly entry: string,
    readonly size: number,
    private readonly env: NodeJS.ProcessEnv = process.env,
    private readonly observer?: PoolObserver,
  ) {}

  /** Starts the processes now, so that the first job does not wait for them. */
  warm(): void {
    while (this.processes.size < this.size) this.spawn();
  }

  async run<K extends keyof J & string>(
    job: K,
    input: Parameters<J[K]>[0],
    options: JobOptions = {},
  ): Promise<Awaited<ReturnType<J[K]>>> {
    const { signal } = options;
    signal?.throwIfAborted();
    let cancel = (): void => {};
    try {
      const result = await new Promise((resolve, reject) => {
        const task: Task = { job, input, ...options, resolve, reject };
        cancel = () => this.cancel(task);
        signal?.addEventListener('abort', cancel);
        if (options.urgent) this.waiting.unshift(task);
        else this.waiting.push(task);
        this.dispatch();
      });
      return result as Awaited<ReturnType<J[K]>>;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    for (const task of this.waiting.splice(0)) task.reject(new Error('The worker is shutting down.'));
    for (const child of this.processes.keys()) child.kill('SIGKILL');
  }

  private cancel(task: Task): void {
    task.reject(task.signal?.reason);
    const place = this.waiting.indexOf(task);
    if (place >= 0) this.waiting.splice(place, 1);
    setTimeout(() => {
      for (const [child, running] of this.processes) if (running === task) child.kill('SIGKILL');
    }, CANCEL_GRACE_MS).unref();
  }

  private dispatch(): void {
    while (this.waiting.length > 0) {
      const free = [...this.processes].find(([child, task]) => task === null && !child.killed)?.[0];
      if (!free && this.processes.size >= this.size) break;
      const child = free ?? this.spawn();
      const task = this.waiting.shift() as Task;
      task.startedAt = performance.now();
      this.processes.set(child, task);
      child.send({ job: task.job, input: task.input } satisfies JobRequest);
      this.watch(child, task);
    }
    this.observer?.onLoad(this.waiting.length, [...this.processes.values()].filter(Boolean).length);
  }

  private watch(child: ChildProcess, task: Task): void {
    const board = this.boards.get(child);
    if (!board || !child.pid || !task.patience) return;
    task.stopWatching = watchJob(child.pid, board, task.patience, (hang) => {
      task.reject(hang);
      child.kill('SIGKILL');
    });
  }

  private end(task: Task | null | undefined, outcome: 'result' | 'error' | 'lost'): void {
    task?.stopWatching?.();
    if (task?.startedAt) this.observer?.onJobEnd(task.job, outcome, (performance.now() - task.startedAt) / 1000);
  }

  private spawn(): ChildProcess {
    const board = Board.create();
    const child = fork(this.entry, board ? [WITH_BOARD] : [], {
      serialization: 'advanced',
      env: this.env,
      execArgv: COMPUTE_FLAGS,
      stdio: [0, 2, 2, 'ipc', board?.descriptor ?? 'ignore'],
    });
    this.processes.set(child, null);
    if (board) this.boards.set(child, board);
    child.on('message', (reply: JobReply) => this.receive(child, reply));
    const lose = (ending: unknown, cause = ''): void => {
      child.kill('SIGKILL');
      const what = this.boards.get(child)?.read().what;
      const message = `A compute process ended unexpectedly (${ending})${what ? ` in ${what}` : ''}. ${cause}`;
      this.processes.get(child)?.reject(new Error(message.trim()));
      this.boards.get(child)?.close();
      this.boards.delete(child);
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
    const task = this.processes.get(child);
    if (!task) return;
    if (reply.kind === 'progress') {
      task.onProgress?.(reply.progress);
      return;
    }
    this.end(task, reply.kind);
    if (reply.kind === 'result') task.resolve(reply.result);
    else if (reply.isUserError) task.reject(new UserError(reply.message));
    else task.reject(Object.assign(new Error(reply.message), { stack: reply.stack, code: reply.code }));
    this.processes.set(child, null);
    this.dispatch();
  }
}
