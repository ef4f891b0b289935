import { type SpawnOptions, spawn } from 'node:child_process';

const KEPT_CHARACTERS = 8000;

export interface Outcome {
  ok: boolean;
  /** The end of standard output and standard error together, or why the program did not start. */
  output: string;
}

/** Runs a program to its end. It never rejects. */
export function runProgram(command: string, args: string[], options: SpawnOptions = {}): Promise<Outcome> {
  return new Promise((resolve) => {
    let output = '';
    const keep = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-KEPT_CHARACTERS);
    };
    // Node's own timeout keeps the process alive after a program that never started.
    const { timeout, ...others } = options;
    const signal = timeout ? AbortSignal.timeout(timeout) : undefined;
    const child = spawn(command, args, { ...others, signal, stdio: ['ignore', 'pipe', 'pipe'] });
    child.stdout?.on('data', keep);
    child.stderr?.on('data', keep);
    child.on('error', (error) => resolve({ ok: false, output: error.message }));
    child.on('close', (code, signal) => resolve({ ok: code === 0, output: output.trim() || (signal ?? '') }));
  });
}

export function lastLines(text: string, count: number): string {
  return text.trim().split('\n').slice(-count).join('\n');
}
