import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Feeds } from '../../core/samples/target.js';
import { InputRefused, UserError } from '../../core/util/errors.js';
import { packagePath } from '../../system/package.js';
import { during } from '../../system/processes/progress-file.js';
import { likelyCause } from '../../system/programs/crash.js';
import { lastLines } from '../../system/programs/run.js';
import type { DecodedBatch } from '../model.js';
import { changedCode, type Launch, parseCode } from '../registered-code.js';
import { type AnswersHeader, answersIn, batchBytes, type Message, messageBytes, messageReader } from './messages.js';

const PYTHON_FIX = 'Activate the environment of your model, or set AEB_MODEL_PYTHON to its Python.';
const [KEPT_CHARACTERS, SHOWN_LINES] = [3000, 20];
/** A worker lives for days, and must not hold a finished run's memory. */
const IDLE_MS = 120_000;
/** The pipes close with the process, unless children of its own hold them. */
const LAST_OUTPUT_MS = 500;
/** There is one such process for each core. */
const ONE_THREAD = { OMP_NUM_THREADS: '1', MKL_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' };

export function pythonOf({ AEB_MODEL_PYTHON, VIRTUAL_ENV, CONDA_PREFIX }: Launch['env']): string {
  const prefix = VIRTUAL_ENV || CONDA_PREFIX;
  return AEB_MODEL_PYTHON?.trim() || (prefix ? join(prefix, 'bin', 'python') : 'python3');
}

interface Failure {
  failure?: 'exception' | 'import' | 'memory' | 'mistake' | 'changed';
  text: string;
}

interface Loaded {
  versions: Record<string, string>;
  classNames?: string[];
}

/** One Python with the user's function in it. It answers one batch at a time, and keeps no idle parent alive. */
export class PythonProcess {
  private readonly python: string;
  private readonly child: ChildProcess;
  private readonly pipe: Socket;
  private output = '';
  private ending?: Error;
  private waiting?: { resolve(message: Message): void; reject(error: Error): void };
  private turn: Promise<unknown> = Promise.resolve();
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly name: string,
    private readonly launch: Launch,
  ) {
    this.python = pythonOf(launch.env);
    const host = packagePath('models', 'python', 'host.py');
    // In a group of its own, so that Ctrl-C and a drain are its parent's to act on.
    this.child = spawn(this.python, ['-u', '-X', 'faulthandler', host, String(process.pid)], {
      cwd: launch.cwd,
      env: { ...ONE_THREAD, ...launch.env },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      detached: true,
    });
    const [, stdout, stderr, pipe] = this.child.stdio as unknown as Socket[];
    this.pipe = pipe;
    pipe.on(
      'data',
      messageReader((message) => this.waiting?.resolve(message)),
    );
    // Its exit says more than the broken pipe does.
    pipe.on('error', () => {});
    for (const stream of [stdout, stderr]) stream.on('data', (chunk: Buffer) => this.keep(chunk));
    for (const stream of [stdout, stderr, pipe]) stream.unref();
    this.child.on('error', (error) =>
      this.end(new UserError(`${this.python} did not start in ${launch.cwd} (${error.message}). ${PYTHON_FIX}`)),
    );
    this.child.on('exit', (code, signal) => {
      const timer = setTimeout(() => this.end(this.crash(code, signal)), LAST_OUTPUT_MS);
      this.child.on('close', () => {
        clearTimeout(timer);
        this.end(this.crash(code, signal));
      });
    });
  }

  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  async load(sha256: string | null): Promise<Loaded> {
    const request = messageBytes({ ...parseCode(this.launch.source), sha256 });
    try {
      return (await this.call<Loaded>(`loading the model ${this.name}`, request)).header;
    } catch (error) {
      this.end();
      throw error;
    }
  }

  async answer(batch: DecodedBatch): Promise<Feeds[]> {
    return answersIn(await this.call<AnswersHeader>(`the model ${this.name}`, batchBytes(batch)));
  }

  end(ending = new Error(`The Python process of ${this.name} was closed.`)): void {
    if (this.ending) return;
    this.ending = ending;
    clearTimeout(this.idle);
    this.waiting?.reject(ending);
    try {
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // The whole group has ended already.
    }
  }

  private keep(chunk: Buffer): void {
    process.stderr.write(chunk);
    this.output = (this.output + chunk.toString()).slice(-KEPT_CHARACTERS);
  }

  private crash(code: number | null, signal: string | null): Error {
    const sentences = [
      `The Python process of ${this.name} ended unexpectedly (${signal ?? `exit code ${code}`}).`,
      likelyCause(code, signal, 'lower AEB_PROCESSES'),
      this.output.trim() && `Its last output was:\n${lastLines(this.output, SHOWN_LINES)}`,
    ];
    return new Error(sentences.filter(Boolean).join(' '));
  }

  private errorOf({ failure, text }: Failure): Error {
    const { source } = this.launch;
    if (failure === 'changed') return changedCode(text);
    if (failure === 'mistake') return new UserError(`${source} ${text}`);
    if (failure === 'import') return new UserError(`${source} failed in ${this.python}. ${PYTHON_FIX}\n${text}`);
    if (failure === 'memory') return new Error(`${source} ran out of memory. Lower AEB_PROCESSES.\n${text}`);
    return new InputRefused(`${source} raised an exception.\n${text}`, '');
  }

  private call<Header>(what: string, request: Uint8Array[]): Promise<Message<Header>> {
    const reply = this.turn.then(() => during(what, () => this.exchange(request), { isSlowAtFirst: true }));
    this.turn = reply.catch(() => {});
    return reply as Promise<Message<Header>>;
  }

  private async exchange(request: Uint8Array[]): Promise<Message> {
    if (this.ending) throw this.ending;
    clearTimeout(this.idle);
    this.child.ref();
    try {
      const reply = await new Promise<Message>((resolve, reject) => {
        this.waiting = { resolve, reject };
        this.pipe.cork();
        for (const bytes of request) this.pipe.write(bytes);
        this.pipe.uncork();
      });
      if ((reply.header as Failure).failure) throw this.errorOf(reply.header as Failure);
      return reply;
    } finally {
      this.waiting = undefined;
      this.child.unref();
      this.idle = setTimeout(() => this.end(), IDLE_MS).unref();
    }
  }
}
