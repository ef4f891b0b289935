import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// A compute process writes what it is doing to a nameless file, which its parent can still read when the process
// hangs or has crashed. A message for each call of an operator would cost more than the call.

export interface LastProgress {
  /** Rises with each sign of progress. */
  count: number;
  /** The model or the user's code that is running, or null in aeb's own code. */
  what: string | null;
  /** The longest that `what` has taken in this process. Null for a first call that may take much longer than any other. */
  slowestSeconds: number | null;
}

const FILE_DESCRIPTOR = 4;
const FILE_BYTES = 2048;
const LONGEST_NAME = 300;

/** The parent's side. */
export class ProgressFile {
  private constructor(readonly descriptor: number) {}

  /** Null where no temporary file can be written, which must not keep work from being done. */
  static create(): ProgressFile | null {
    let file: ProgressFile | undefined;
    try {
      const path = join(tmpdir(), `aeb-progress-${randomUUID()}`);
      file = new ProgressFile(openSync(path, 'wx+', 0o600));
      unlinkSync(path);
      writeSync(file.descriptor, Buffer.alloc(FILE_BYTES));
      return file;
    } catch {
      file?.close();
      return null;
    }
  }

  read(): LastProgress {
    const bytes = Buffer.alloc(FILE_BYTES);
    readSync(this.descriptor, bytes, 0, FILE_BYTES, 0);
    const [count, slowest, what] = bytes.toString().split('\0');
    return { count: Number(count), what: what || null, slowestSeconds: slowest ? Number(slowest) : null };
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

let isRecording = false;
let count = 0;
const running: { what: string; isSlowAtFirst: boolean }[] = [];
const slowest = new Map<string, number>();

/** Tells the parent that work goes on. */
export function recordProgress(): void {
  if (!isRecording) return;
  const { what = '', isSlowAtFirst = false } = running.at(-1) ?? {};
  const seconds = slowest.get(what) ?? (isSlowAtFirst ? '' : 0);
  try {
    writeSync(FILE_DESCRIPTOR, `${++count}\0${seconds}\0${what.slice(0, LONGEST_NAME)}\0`, 0);
  } catch {
    // The parent then takes the process for hung, and gives its successor no progress file if the disk is still full.
  }
}

/** For a compute process whose parent has given it a progress file. */
export function beginRecording(): void {
  isRecording = true;
  // Own code that waits, such as for a download, has time-outs of its own.
  setInterval(() => running.length === 0 && recordProgress(), 1000).unref();
}

/** Runs code that is not aeb's under a name, such as "the operator glare", by which a hang or a crash is reported. */
export function during<T>(what: string, work: () => T, { isSlowAtFirst = false } = {}): T {
  if (!isRecording) return work();
  const [call, began] = [{ what, isSlowAtFirst }, performance.now()];
  const end = (): void => {
    slowest.set(what, Math.max(slowest.get(what) ?? 0, (performance.now() - began) / 1000));
    running.splice(running.lastIndexOf(call), 1);
    recordProgress();
  };
  running.push(call);
  recordProgress();
  let result: T | undefined;
  try {
    result = work();
    return result;
  } finally {
    if (result instanceof Promise) result.then(end, end);
    else end();
  }
}
