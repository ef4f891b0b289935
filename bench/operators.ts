// The operators and SSIM against albumentations and OpenCV, on the same chains and images, with one thread each.
// Usage: npm run bench -- operators [DATA_FOLDER] [--rounds COUNT] [--each]
// With --each, it times every operator alone instead, and needs no peer.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import type { Step } from '../core/recipes/operator.js';
import { chunks, sum } from '../core/util/arrays.js';
import { changeImages, changePixels, type ImageInput } from '../domains/image/change/apply.js';
import { loadImageOperators } from '../domains/image/change/operators/index.js';
import { ssim } from '../domains/image/change/ssim.js';
import type { Image, ImageView } from '../domains/image/image.js';
import { encodeImages, type ImageEncoding } from '../domains/image/preprocess/encoding.js';
import { fitToView } from '../domains/image/preprocess/fit.js';
import { decodeImage } from '../domains/image/read/codec.js';
import { packagePath } from '../system/package.js';
import { readTestImages } from './cifar-reference.js';
import { goal, outPath } from './harness.js';
import { CHAINS } from './operator-chains.js';
import { peerPython } from './peer-python.js';

const PEERS = ['albumentations==2.0.8', 'opencv-python-headless==5.1.0.95'];
const PEER_ENV = {
  NO_ALBUMENTATIONS_UPDATE: '1',
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  // Else glibc may hand each temporary array back to the system, and the peer spends most of its time on page faults.
  MALLOC_MMAP_THRESHOLD_: String(32 << 20),
  MALLOC_TRIM_THRESHOLD_: String(256 << 20),
};
/** Images to a call, as when the search repairs a recipe. Preparing the operators is paid for in each call. */
const BATCH = 16;
/** The sides take short turns, so that a machine whose speed drifts treats them alike. */
const TURN_SECONDS = 0.03;
const ENCODING: ImageEncoding = {
  input: 'input',
  type: 'float32',
  layout: 'nchw',
  scale: 1 / 255,
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
  channelOrder: 'rgb',
};

type Task = 'operators' | 'withFidelity' | 'ssim';
type Work = (batch: ImageInput[]) => unknown;

interface PeerTurn {
  /** For each batch, in microseconds an image. */
  times: number[];
  /** Of the first batch. */
  fidelities: number[];
}

type Peer = (task: Task, steps: Step[]) => Promise<PeerTurn>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '9' }, each: { type: 'boolean' } },
});
const folder = positionals[0] ?? '../shared/data';
const rounds = Number(values.rounds);
if (!existsSync(join(folder, 'imagenet-sample')) || !(rounds >= 1)) {
  console.error(`Give the data folder (now ${folder}), and --rounds of at least 1.`);
  process.exit(2);
}
const operators = await loadImageOperators();

async function readPhotos(): Promise<Image[]> {
  const view: ImageView = { width: 224, height: 224, channels: 3, resize: 256, interpolation: 'bilinear' };
  const photos = join(folder, 'imagenet-sample');
  const files = readdirSync(photos, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jpg'));
  const read = async (name: string) => fitToView(await decodeImage(readFileSync(join(photos, name))), view);
  return Promise.all(files.sort().slice(0, BATCH).map(read));
}

/** The times of one turn's batches, in microseconds an image. */
async function takeTurn(inputs: ImageInput[], work: Work): Promise<number[]> {
  const batches = chunks(inputs, BATCH);
  const times: number[] = [];
  await work(inputs.slice(0, 1));
  for (const end = performance.now() + 1000 * TURN_SECONDS; times.length === 0 || performance.now() < end; ) {
    const started = performance.now();
    await work(batches[times.length % batches.length]);
    times.push((1000 * (performance.now() - started)) / BATCH);
  }
  return times;
}

/** Each contender's median over all its batches. */
async function medians(...contenders: (() => Promise<number[]>)[]): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, turn] of contenders.entries()) times[i].push(...(await turn()));
  }
  return times.map((own) => own.sort((a, b) => a - b)[own.length >> 1]);
}

async function withPeer(images: Image[], work: (peer: Peer) => Promise<void>): Promise<void> {
  const pixels = outPath('operators-pixels.bin');
  writeFileSync(pixels, Buffer.concat(images.map(({ data }) => data)));
  const script = [packagePath('bench', 'operators_peer.py'), pixels, String(images[0].width), String(BATCH)];
  const child = spawn(await peerPython('operators', PEERS), script, {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...PEER_ENV },
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  try {
    await work(async (task, steps) => {
      child.stdin.write(`${JSON.stringify({ task, steps, seconds: TURN_SECONDS })}\n`);
      const { value, done } = await answers.next();
      if (done) throw new Error('The peer stopped.');
      return JSON.parse(value);
    });
  } finally {
    child.stdin.end();
  }
}

async function measureChain(inputs: ImageInput[], steps: Step[], peer: Peer) {
  const change = (batch: ImageInput[]) => changeImages(batch, steps, operators);
  const encode: Work = async (batch) =>
    encodeImages(
      (await change(batch)).map(({ sample }) => sample),
      ENCODING,
    );
  let fidelities: number[] = [];
  const [alone, peerAlone, checked, peerChecked, encoded] = await medians(
    () => takeTurn(inputs, (batch) => changePixels(batch, steps, operators)),
    async () => (await peer('operators', steps)).times,
    () => takeTurn(inputs, change),
    async () => {
      const turn = await peer('withFidelity', steps);
      fidelities = turn.fidelities;
      return turn.times;
    },
    () => takeTurn(inputs, encode),
  );
  const meanFidelity = sum((await change(inputs.slice(0, BATCH))).map(({ fidelity }) => fidelity)) / BATCH;
  return {
    steps,
    ours: { operators: alone, withFidelity: checked, encoded, meanFidelity },
    peer: { operators: peerAlone, withFidelity: peerChecked, meanFidelity: sum(fidelities) / BATCH },
  };
}

async function measureSsim(inputs: ImageInput[], peer: Peer): Promise<number[]> {
  const againstFirst = (batch: ImageInput[]): number[] =>
    batch.map(({ sample: image }) => ssim(image, inputs[0].sample));
  const { fidelities } = await peer('ssim', []);
  if (!againstFirst(inputs.slice(0, BATCH)).every((value, i) => Math.abs(value - fidelities[i]) < 1e-4)) {
    throw new Error("The peer's SSIM is not ours.");
  }
  return medians(
    () => takeTurn(inputs, againstFirst),
    async () => (await peer('ssim', [])).times,
  );
}

const time = (value: number): string => value.toFixed(value < 100 ? 1 : 0);
const ratio = (value: number): string => `${value.toFixed(1)}×`;
const compared = (ours: number, peer: number): string => `${time(ours)} / ${time(peer)} (${ratio(peer / ours)})`;

async function compare(inputs: ImageInput[], peer: Peer): Promise<void> {
  const side = inputs[0].sample.width;
  const [alone, peerAlone] = await measureSsim(inputs, peer);
  console.log('| Chain | Operators | With SSIM | Also encoded | Mean SSIM |\n| --- | --- | --- | --- | --- |');
  const chains = [];
  for (const steps of CHAINS) {
    const chain = await measureChain(inputs, steps, peer);
    const { ours, peer: theirs } = chain;
    chains.push(chain);
    const cells = [
      steps.map(({ operator }) => operator).join(', '),
      compared(ours.operators, theirs.operators),
      compared(ours.withFidelity, theirs.withFidelity),
      time(ours.encoded),
      `${ours.meanFidelity.toFixed(2)} / ${theirs.meanFidelity.toFixed(2)}`,
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
  console.log(`| SSIM alone | | ${compared(alone, peerAlone)} | | |`);
  const figures = { chains, ssim: { ours: alone, peer: peerAlone }, peers: PEERS, machine: cpus()[0]?.model };
  writeFileSync(outPath(`operators-${side}.json`), JSON.stringify(figures, null, 1));
  const least = Math.min(...chains.map(({ ours, peer }) => peer.withFidelity / ours.withFidelity));
  goal(`every chain with SSIM is as fast as the peer's at ${side} px`, `at least ${ratio(least)}`, least >= 1);
}

/** Each parameter is three quarters of the way up its range. */
async function timeEach(inputs: ImageInput[]): Promise<void> {
  for (const { name, parameters } of operators) {
    const chosen = Object.fromEntries(parameters.map(({ name, min, max }) => [name, min + 0.75 * (max - min)]));
    const steps = [{ operator: name, parameters: chosen }];
    const [median] = await medians(() => takeTurn(inputs, (batch) => changePixels(batch, steps, operators)));
    console.log(name.padEnd(18), time(median));
  }
}

mkdirSync(outPath(''), { recursive: true });
for (const images of [readTestImages(folder, 16 * BATCH).images, await readPhotos()]) {
  console.log(`\n${images[0].width} px, in µs an image${values.each ? '' : ': aeb / albumentations and OpenCV'}`);
  const inputs = images.map((image, seed) => ({ sample: image, seed, donor: () => images[0] }));
  await (values.each ? timeEach(inputs) : withPeer(images, (peer) => compare(inputs, peer)));
}
