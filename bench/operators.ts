// The operators and SSIM against albumentations and OpenCV, on the same chains and images, with one thread each.
// Usage: npm run bench -- operators [DATA_FOLDER] [--seconds PER_FIGURE] [--each]
// With --each, it times every operator alone instead, and needs no peer.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '../compute/package.js';
import { chunks, sum } from '../core/collections.js';
import type { Step } from '../core/operator.js';
import { changeImages, changePixels, type ImageInput } from '../domains/image/change.js';
import { decodeImage, fitToView } from '../domains/image/codec.js';
import { encodeImages, type ImageEncoding } from '../domains/image/encoding.js';
import type { Image, ImageView } from '../domains/image/image.js';
import { loadImageOperators } from '../domains/image/operators/index.js';
import { ssim } from '../domains/image/ssim.js';
import { readTestImages } from './cifar-reference.js';
import { outPath, target } from './harness.js';
import { CHAINS } from './operator-chains.js';
import { peerPython } from './peer-python.js';

const PEERS = ['albumentations==2.0.8', 'opencv-python-headless==5.1.0.95'];
/** Images to a call, as when the search repairs a recipe. Preparing the operators is paid for in each call. */
const BATCH = 16;
const ENCODING: ImageEncoding = {
  input: 'input',
  type: 'float32',
  layout: 'nchw',
  scale: 1 / 255,
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
  channelOrder: 'rgb',
};

/** Times are in microseconds an image. */
interface ChainFigures {
  operators: number;
  withFidelity: number;
  meanFidelity: number;
}

interface PeerFigures {
  chains: ChainFigures[];
  ssim: number;
  /** Of the first two images. */
  ssimValue: number;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: 'string', default: '0.5' }, each: { type: 'boolean' } },
});
const folder = positionals[0] ?? '../shared/data';
const seconds = Number(values.seconds);
if (!existsSync(join(folder, 'imagenet-sample')) || !(seconds > 0)) {
  console.error(`Give the data folder (now ${folder}), and --seconds above 0.`);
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

/** The median over the batches that fit in the time, as the peer takes it. It leaves out the warming up. */
async function microseconds(inputs: ImageInput[], work: (batch: ImageInput[]) => unknown): Promise<number> {
  const batches = chunks(inputs, BATCH);
  const times: number[] = [];
  for (const end = performance.now() + 1000 * seconds; times.length < 3 || performance.now() < end; ) {
    const started = performance.now();
    await work(batches[times.length % batches.length]);
    times.push(performance.now() - started);
  }
  return (1000 * times.sort((a, b) => a - b)[times.length >> 1]) / BATCH;
}

async function measurePeer(images: Image[]): Promise<PeerFigures> {
  const job = JSON.stringify({ side: images[0].width, batch: BATCH, seconds, chains: CHAINS });
  const output = execFileSync(await peerPython('operators', PEERS), [packagePath('bench', 'operators_peer.py'), job], {
    input: Buffer.concat(images.map(({ data }) => data)),
    env: { ...process.env, NO_ALBUMENTATIONS_UPDATE: '1', OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' },
  });
  const peer: PeerFigures = JSON.parse(output.toString());
  if (Math.abs(peer.ssimValue - ssim(images[0], images[1])) > 1e-4) throw new Error("The peer's SSIM is not ours.");
  return peer;
}

async function measureChain(inputs: ImageInput[], steps: Step[]): Promise<ChainFigures & { encoded: number }> {
  const change = (batch: ImageInput[]) => changeImages(batch, steps, operators);
  const encode = async (batch: ImageInput[]) =>
    encodeImages(
      (await change(batch)).map(({ image }) => image),
      ENCODING,
    );
  return {
    operators: await microseconds(inputs, (batch) => changePixels(batch, steps, operators)),
    withFidelity: await microseconds(inputs, change),
    encoded: await microseconds(inputs, encode),
    meanFidelity: sum((await change(inputs)).map(({ fidelity }) => fidelity)) / inputs.length,
  };
}

const time = (value: number): string => value.toFixed(value < 100 ? 1 : 0);
const ratio = (value: number): string => `${value.toFixed(1)}×`;
const compared = (ours: number, peer: number): string => `${time(ours)} / ${time(peer)} (${ratio(peer / ours)})`;

async function compare(inputs: ImageInput[]): Promise<void> {
  const images = inputs.map(({ image }) => image);
  const side = images[0].width;
  const peer = await measurePeer(images);
  console.log('| Chain | Operators | With SSIM | Also encoded | Mean SSIM |\n| --- | --- | --- | --- | --- |');
  const chains = [];
  for (const [i, steps] of CHAINS.entries()) {
    const [ours, theirs] = [await measureChain(inputs, steps), peer.chains[i]];
    chains.push({ steps, ours, peer: theirs });
    const cells = [
      steps.map(({ operator }) => operator).join(', '),
      compared(ours.operators, theirs.operators),
      compared(ours.withFidelity, theirs.withFidelity),
      time(ours.encoded),
      `${ours.meanFidelity.toFixed(2)} / ${theirs.meanFidelity.toFixed(2)}`,
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
  const alone = await microseconds(inputs, (batch) => batch.map(({ image }) => ssim(image, images[0])));
  console.log(`| SSIM alone | | ${compared(alone, peer.ssim)} | | |`);
  const figures = { chains, ssim: { ours: alone, peer: peer.ssim }, peers: PEERS, machine: cpus()[0]?.model };
  mkdirSync(outPath(''), { recursive: true });
  writeFileSync(outPath(`operators-${side}.json`), JSON.stringify(figures, null, 1));
  const least = Math.min(...chains.map(({ ours, peer }) => peer.withFidelity / ours.withFidelity));
  target(`every chain with SSIM is as fast as the peer's at ${side} px`, `at least ${ratio(least)}`, least >= 1);
}

/** Each parameter is three quarters of the way up its range. */
async function timeEach(inputs: ImageInput[]): Promise<void> {
  for (const { name, parameters } of operators) {
    const chosen = Object.fromEntries(parameters.map(({ name, min, max }) => [name, min + 0.75 * (max - min)]));
    const steps = [{ operator: name, parameters: chosen }];
    console.log(name.padEnd(18), time(await microseconds(inputs, (batch) => changePixels(batch, steps, operators))));
  }
}

for (const images of [readTestImages(folder, 16 * BATCH).images, await readPhotos()]) {
  console.log(`\n${images[0].width} px, in µs an image${values.each ? '' : ': aeb / albumentations and OpenCV'}`);
  const inputs = images.map((image, seed) => ({ image, seed, donor: () => images[0] }));
  await (values.each ? timeEach : compare)(inputs);
}
