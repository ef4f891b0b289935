import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkedRequest } from '../../client/request.js';
import { eligibleSearchSamples } from '../../core/samples/target.js';
import { ask, beginSearch, isFinished, tell } from '../../core/search/scheduler.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { ArtifactStore } from '../../db/artifacts.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { loadConfig } from '../../engine/config-file.js';
import { createEngine } from '../../engine/engine.js';
import type { EngineJobs } from '../../engine/jobs/index.js';
import { ComputeProcesses } from '../../system/processes/compute-processes.js';
import { Hang } from '../../system/programs/hang.js';
import { descendantsOf, signalAll, until } from '../scenarios/faults.js';
import { writeFirstSamples } from '../scenarios/races.js';
import { folderWith } from '../support/scratch-files.js';
import { DEMO, repoPath } from '../support/stack.js';

const SAMPLES = 50;
const computeProcesses = (): number[] => descendantsOf(process.pid, /compute-process/);

/** One real compute process, with the demo's model and first samples prepared. */
async function preparedProcesses(variables = {}) {
  const folder = folderWith({});
  const store = new ArtifactStore(join(folder, 'artifacts'));
  const env = { ...process.env, AEB_ARTIFACTS: join(folder, 'artifacts'), ...variables };
  const processes = new ComputeProcesses<EngineJobs>(repoPath('dist', 'worker', 'compute-process.js'), 1, env);
  onTestFinished(async () => {
    processes.close();
    await until(() => computeProcesses().length === 0);
  });
  const config = await loadConfig({
    models: [DEMO.model],
    data: [writeFirstSamples(folder, SAMPLES)],
    set: ['search.generations=2', 'search.population=16'],
  });
  const request = await checkedRequest(config, createEngine(store));
  const { prepared } = await processes.run('prepare', request);
  return { processes, store, request, prepared, clean: { target: prepared.targets[0], samples: range(SAMPLES) } };
}

test('memory levels off over 150 searches of the same samples in one process', async () => {
  const { processes, store, request, prepared, clean } = await preparedProcesses();
  const { target } = clean;
  const { keys, labels } = await store.getJson<DatasetIndex>(target.dataset);
  const scored = await processes.run('cleanPass', clean);
  const baseline = { target, keys, labels: labels.map(Number), heldOut: keys.map(() => false), ...scored };
  const baselines = [await store.putJson(baseline)];
  const [pid] = computeProcesses();
  const { operators } = prepared;
  const settings = request.config.search;

  const memory: number[] = [];
  for (const seed of range(150)) {
    const order = eligibleSearchSamples([baseline], seed);
    const space = { settings, seed, operators, labels: range(10), targets: 1, samples: order.length };
    const common = { baselines, seed, operators, minFidelity: settings.minFidelity };
    let state = beginSearch(space, [], []);
    while (!isFinished(state, space)) {
      const trials = ask(state, space);
      const orders = trials.map((trial) => ({ ...common, trial, samples: order.slice(trial.from, trial.to) }));
      state = tell(state, trials, (await processes.run('runTrials', orders)).results, space).state;
    }
    expect(state.queries).toBeGreaterThan(SAMPLES);
    memory.push(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })));
  }
  // Memory outside the JavaScript heap takes about a hundred searches to reach its level.
  expect(memory[149] / memory[99], `kB after each search: ${memory}`).toBeLessThan(1.2);
}, 300_000);

test('a process that dies fails its own job only, and is replaced', async () => {
  const { processes, clean } = await preparedProcesses();
  const expected = await processes.run('cleanPass', clean);
  const pids = computeProcesses();
  signalAll(pids, 'SIGSTOP');
  const [lost, waiting] = [processes.run('cleanPass', clean), processes.run('cleanPass', clean)];
  signalAll(pids, 'SIGKILL');
  await expect(lost).rejects.toThrow(/ended unexpectedly \(SIGKILL\).*out of memory: lower AEB_PROCESSES/);
  expect(await waiting).toEqual(expected);
});

test('a cancelled job that hangs does not block the jobs behind it', async () => {
  const { processes, clean } = await preparedProcesses();
  signalAll(computeProcesses(), 'SIGSTOP');
  const stop = new AbortController();
  const [hanging, waiting] = [
    processes.run('cleanPass', clean, { signal: stop.signal }),
    processes.run('cleanPass', clean),
  ];
  stop.abort(new Error('paused'));
  await expect(hanging).rejects.toThrow('paused');
  expect((await waiting).predictions).toHaveLength(SAMPLES);
});

const SHORT = { hangLimit: { seconds: 1, factor: 1 } };

test('a frozen process fails its job and is replaced', async () => {
  const { processes, clean } = await preparedProcesses();
  signalAll(computeProcesses(), 'SIGSTOP');
  const [frozen, waiting] = [processes.run('cleanPass', clean, SHORT), processes.run('cleanPass', clean, SHORT)];
  await expect(frozen).rejects.toThrow(/was frozen/);
  expect((await waiting).predictions).toHaveLength(SAMPLES);
});

test("a slow first load is no hang, and a user's operator that loops or crashes is named", async () => {
  const folder = folderWith({
    order: '',
    'mine.mjs': `import { readFileSync } from 'node:fs';
      const order = () => readFileSync(new URL('order', import.meta.url), 'utf8');
      if (order() === 'load slowly') await new Promise((resolve) => setTimeout(resolve, 4000));
      export default {
        name: 'moody', family: 'noise', parameters: [{ name: 'x', unit: '', min: 0, max: 1, weakest: 0 }],
        describe() {
          if (order() === 'crash') process.kill(process.pid, 'SIGSEGV');
          while (order() === 'loop');
          return 'do nothing';
        },
        prepare: () => () => {},
      };`,
  });
  const { processes, store, clean } = await preparedProcesses({ AEB_OPERATORS: join(folder, 'mine.mjs') });
  const baseline = await store.putJson({ target: clean.target, heldOut: [] });
  const describe = (order: string) => {
    writeFileSync(join(folder, 'order'), order);
    const recipes = [{ steps: [{ operator: 'moody', parameters: { x: 1 } }] }];
    return processes.run('describeRecipes', { baseline, recipes }, SHORT);
  };
  const hang = await describe('loop').catch((error) => error);
  expect(hang).toBeInstanceOf(Hang);
  expect(hang.message).toMatch(/hung in the operator moody/);
  expect(await describe('load slowly')).toEqual(['Do nothing']);
  await expect(describe('crash')).rejects.toThrow(/\(SIGSEGV\) in the operator moody\. Most likely a native library/);
});

test("a user's mistake stays one across the process boundary", async () => {
  const { processes, request } = await preparedProcesses();
  request.config.data.test = [join(folderWith({}), 'missing')];
  await expect(processes.run('prepare', request)).rejects.toThrow(UserError);
});
