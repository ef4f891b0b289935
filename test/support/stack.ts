import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';
import { neutralEnv } from '../../drill/environment.js';
import { BUSY_FLAGS } from '../../system/v8-flags.js';

export const repoPath = (...parts) => resolve(import.meta.dirname, '../..', ...parts);

export const DEMO = {
  model: repoPath('examples/fashion-mnist/model.onnx'),
  test: repoPath('examples/fashion-mnist/test-images-idx3-ubyte.gz'),
  train: repoPath('examples/fashion-mnist/train-images-idx3-ubyte.gz'),
};

/** Settings under which a whole run on the demo takes a few seconds. */
export const QUICK = [
  'search.generations=3',
  'search.population=8',
  'search.finalists=3',
  'search.finalistSamples=60',
  'search.confirmSamples=120',
];

export const asFlags = (settings) => settings.flatMap((setting) => ['--set', setting]);

/** A home of its own for one test file, with the real `aeb` command. It is stopped and removed afterwards. */
export function useHome(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'aeb-test-'));
  // Several test files run at once, so more processes would only compete, and each costs a start.
  const env = { ...neutralEnv(), AEB_HOME: join(folder, 'home'), AEB_PROCESSES: '1', ...settings };

  /** Starts `aeb ARGS`; `ended` gives its exit code, its output and, with --json, the document. */
  function start(args, extraEnv = {}) {
    const child = spawn(process.execPath, [...BUSY_FLAGS, repoPath('dist/client/bin.js'), ...args], {
      env: { ...env, ...extraEnv },
      cwd: folder,
    });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
      });
    }
    const ended = new Promise((done) => child.on('close', done)).then((code) => ({
      code,
      ...seen,
      json: args.includes('--json') && seen.stdout ? JSON.parse(seen.stdout) : undefined,
    }));
    return { child, seen, ended };
  }

  const aeb = (args, extraEnv) => start(args, extraEnv).ended;

  /** The JSON document of a command that has to succeed. */
  async function json(args, extraEnv?) {
    const { code, stderr, json } = await aeb([...args, '--json'], extraEnv);
    if (code !== 0) throw new Error(`aeb ${args.join(' ')} exited with ${code}: ${stderr}`);
    return json;
  }

  afterAll(async () => {
    await aeb(['down']);
    // Much quicker than Node's own, where a test has installed packages.
    execFileSync('rm', ['-rf', folder]);
  });
  return { folder, env, start, aeb, json };
}
