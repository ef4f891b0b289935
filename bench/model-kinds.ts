// The demo's model as an ONNX file, a Python function and two endpoints of a real MLServer. Then a run whose server is
// killed, and which stops at its cap on calls. It needs no data folder.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TriedRecipe } from '../client/preview/tried-recipe.js';
import { LOOPBACK } from '../client/stack/ports.js';
import { waitUntil } from '../client/stack/processes.js';
import type { RunResult } from '../core/result/schema.js';
import type { RunState } from '../core/run/state.js';
import { neutralEnv } from '../drill/environment.js';
import { packagePath } from '../system/package.js';
import { provideEnvironment } from '../system/programs/environment.js';
import { goal } from './harness.js';
import { peerPython } from './peer-python.js';

const MODEL = packagePath('examples/fashion-mnist/model.onnx');
const DATA = `--data=${packagePath('examples/fashion-mnist/test-images-idx3-ubyte.gz')}`;
// No noise: this file takes one grey channel and the function takes RGB, so they would get different draws.
const STEPS = ['exposure:change=-2', 'rotate:angle=10'];
const SMALL_RUN = ['generations=4', 'population=8', 'finalists=2', 'finalistSamples=60', 'confirmSamples=100'];
const CAP = 60;
const PATIENCE_MS = 180_000;

// MLServer does not run on Python 3.13, and pip finds no set of its pre-release dependencies by itself.
const PINS = ['fastapi', 'grpc', 'asgi'].map((part) => `opentelemetry-instrumentation-${part}==0.67b1`);
const python = await peerPython('mlserver', ['mlserver==1.7.0', ...PINS, 'onnxruntime', 'pillow'], async () =>
  join(await provideEnvironment('python', ['python=3.12'], console.error), 'bin', 'python'),
);
const folder = await mkdtemp(join(tmpdir(), 'aeb-bench-'));
const env = {
  ...neutralEnv(),
  AEB_HOME: `${folder}-home`,
  AEB_ENDPOINTS: join(folder, 'endpoints.yaml'),
  AEB_MODEL_PYTHON: python,
  DEMO_MODEL: MODEL,
};

async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function writeJson(name: string, value: object): Promise<void> {
  await mkdir(dirname(join(folder, name)), { recursive: true });
  await writeFile(join(folder, name), JSON.stringify(value));
}

/** Whatever its exit code. */
function aeb<T>(...args: string[]): Promise<T & { error?: { message: string } | null }> {
  const options = { env, cwd: folder, maxBuffer: Infinity };
  return new Promise((resolve, reject) =>
    execFile(process.execPath, [packagePath('dist/client/bin.js'), ...args, '--json'], options, (error, printed) =>
      printed ? resolve(JSON.parse(printed)) : reject(error),
    ),
  );
}

const port = await freePort();
const url = `http://${LOOPBACK}:${port}`;
const writeEndpoints = (more: object = {}): Promise<void> =>
  writeJson('endpoints.yaml', {
    tensors: { url, model: 'tensors', retries: 1, ...more },
    pictures: {
      url: `${url}/v2/models/pictures/infer`,
      request: { inputs: [{ name: 'png', datatype: 'BYTES', shape: [1], data: ['{{picture}}'] }] },
      scores: 'outputs.0.data',
    },
  });

let server: ChildProcess | undefined;
async function startServer(): Promise<void> {
  server = spawn(join(dirname(python), 'mlserver'), ['start', folder], {
    cwd: folder,
    env: { ...env, PYTHONPATH: packagePath('bench') },
    stdio: 'ignore',
  });
  const isReady = (name: string): Promise<boolean> =>
    fetch(`${url}/v2/models/${name}/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  if (!(await waitUntil(async () => (await isReady('tensors')) && isReady('pictures'), PATIENCE_MS)))
    throw new Error('MLServer does not start.');
}

async function compareKinds(): Promise<void> {
  const models = [MODEL, `${packagePath('bench/model_kinds.py')}:predict`, 'endpoint:tensors', 'endpoint:pictures'];
  for (const step of STEPS) {
    const tried: TriedRecipe[] = [];
    for (const model of models) {
      const result = await aeb<TriedRecipe>('try', `--model=${model}`, DATA, `--step=${step}`, '--samples=300');
      if (result.error) throw new Error(result.error.message);
      tried.push(result);
    }
    const distinct = new Set(tried.map(({ flips, errors }) => JSON.stringify([flips, errors])));
    const counts = tried.map(({ flips }) => `${flips.count}/${flips.total}`).join(', ');
    goal(
      `${step} flips the file, the function and both endpoints alike`,
      counts,
      distinct.size === 1 && tried[0].flips.count > 0,
    );
  }
}

async function interruptRun(): Promise<void> {
  const start = (id: string, model: string, ...flags: string[]): Promise<RunResult> =>
    aeb(
      'start-run',
      `--id=${id}`,
      `--model=${model}`,
      DATA,
      ...SMALL_RUN.map((each) => `--set=search.${each}`),
      ...flags,
    );
  const unbroken = await start('file', MODEL);
  await writeEndpoints({ maxCalls: CAP });
  const capped = await start('served', 'endpoint:tensors');
  const { calls } = JSON.parse(await readFile(join(env.AEB_HOME, 'endpoints', 'tensors.json'), 'utf8'));
  goal(`a run stops at ${CAP} calls`, String(capped.error?.message), capped.status === 'failed' && calls === CAP);

  // So slowly that the run cannot end before the server does.
  await writeEndpoints({ requestsPerMinute: 120 });
  await aeb('retry', 'served', '--detach');
  server?.kill('SIGKILL');
  let waitingFor = '';
  const isWaiting = async (): Promise<boolean> => {
    waitingFor = (await aeb<RunState>('status', 'served')).waitingFor ?? '';
    return waitingFor.includes('does not answer');
  };
  const waits = await waitUntil(isWaiting, PATIENCE_MS);
  goal('it waits for a server that was killed', waitingFor, waits);
  await writeEndpoints();
  await startServer();
  const resumed = await aeb<RunResult>('wait', 'served');
  const findingsOf = ({ challenges, curves, queries }: RunResult): string =>
    JSON.stringify([
      challenges.map(({ recipe, flipRate }) => [recipe, flipRate]),
      curves.map(({ points }) => points),
      queries,
    ]);
  const isSame = resumed.status === 'completed' && findingsOf(resumed) === findingsOf(unbroken);
  goal("it ends with the ONNX file's challenges and curves", resumed.error?.message ?? resumed.status, isSame);
}

try {
  const ports = { http_port: port, grpc_port: await freePort(), metrics_endpoint: null };
  await writeJson('settings.json', { host: LOOPBACK, ...ports, parallel_workers: 0, debug: false });
  await writeJson('pictures/model-settings.json', { name: 'pictures', implementation: 'model_kinds.Pictures' });
  await writeJson('tensors/model-settings.json', {
    name: 'tensors',
    implementation: 'model_kinds.Tensors',
    inputs: [{ name: 'input', datatype: 'FP32', shape: [-1, 1, 28, 28] }],
    outputs: [{ name: 'logits', datatype: 'FP32', shape: [-1, 10] }],
  });
  await writeEndpoints();
  await startServer();
  await compareKinds();
  await interruptRun();
} finally {
  server?.kill('SIGKILL');
  await aeb('down');
  for (const each of [folder, env.AEB_HOME]) await rm(each, { recursive: true, force: true });
}
