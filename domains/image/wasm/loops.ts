// The WebAssembly module that `npm run build` compiles from assembly/, where each function is documented.
import { existsSync, readFileSync } from 'node:fs';
import { packagePath } from '../../../system/package.js';

/** A place in the module's memory. */
export type Address = number;

type Size = [width: number, height: number];
type Shape = [...Size, channels: number];
type Colour = [red: number, green: number, blue: number];

interface Kernels {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  workspaceStart(): Address;

  sin(radians: number): number;
  cos(radians: number): number;
  exp(value: number): number;
  log(value: number): number;

  toFloats(pixels: Address, floats: Address, length: number): void;
  toLevels(floats: Address, pixels: Address, length: number): void;
  scaleLevels(pixels: Address, length: number, gain: number, offset: number): void;
  sumLevels(pixels: Address, length: number): number;
  lookUp(pixels: Address, length: number, table: Address): void;
  lookUpFloats(levels: Address, step: number, target: Address, targetStep: number, count: number, table: Address): void;
  average(pixels: Address, other: Address, length: number, roundUp: number): void;
  dither(pixels: Address, length: number, step: number, thresholds: Address, period: number): void;
  pushAway(pixels: Address, blurred: Address, length: number, gain: number): void;

  mixColours(pixels: Address, count: number, matrix: Address): void;
  takeColours(pixels: Address, other: Address, count: number, luma: Address): void;
  copyChannel(source: Address, target: Address, count: number, channel: number): void;
  addField(pixels: Address, field: Address, count: number, channels: number, limit: number, ...scales: Colour): void;
  paint(pixels: Address, mask: Address, count: number, channels: number, opacity: number, ...colour: Colour): void;
  blend(pixels: Address, other: Address, mask: Address, count: number, channels: number, opacity: number): void;

  fill(floats: Address, count: number, value: number): void;
  addOuterProduct(field: Address, across: Address, width: number, down: Address, height: number): void;
  addScaled(field: Address, other: Address, count: number, weight: number): void;
  multiply(field: Address, other: Address, count: number): void;
  slopes(field: Address, ...rest: [...Size, across: Address, down: Address]): void;
  transpose(source: Address, target: Address, rows: number, columns: number): void;
  drawStrokes(mask: Address, ...rest: [...Size, strokes: Address, count: number, scratch: Address]): void;
  drawBlobs(mask: Address, ...rest: [...Size, blobs: Address, count: number]): void;

  fillNormal(floats: Address, count: number, key: number): void;
  addNoise(pixels: Address, normals: Address, length: number, constant: number, linear: number, square: number): void;
  addImpulses(pixels: Address, length: number, hits: number, key: number): void;
  addSmoothNoise(field: Address, ...rest: [...Size, cell: number, weight: number, key: number, scratch: Address]): void;
  sense(
    levels: Address,
    step: number,
    count: number,
    light: Address,
    normals: Address,
    ...rest: [constant: number, linear: number, gain: number, tones: Address, toneCount: number]
  ): void;

  filterRows(
    source: Address,
    target: Address,
    rowLength: number,
    outputs: number,
    ...filter: [starts: Address, bounds: Address, weights: Address]
  ): void;
  pad(
    pixels: Address,
    target: Address,
    width: number,
    channels: number,
    ...layout: [left: number, columns: Address, paddedWidth: number, rows: Address, paddedHeight: number]
  ): void;
  widenForTaps(levels: Address, target: Address, rowLength: number, rows: number, running: boolean): void;
  convolve(
    source: Address,
    sourceRowLength: number,
    ...rest: [pixels: Address, rowLength: number, height: number, taps: Address, tapCount: number, scale: number]
  ): void;

  pairUp(levels: Address, pairs: Address, length: number, channels: number): void;
  planAffine(plan: Address, ...rest: [...Size, ...affine: number[]]): void;
  planProjective(plan: Address, ...rest: [...Size, barrel: number, homography: Address]): void;
  resampleBicubic(
    pairs: Address,
    pixels: Address,
    ...rest: [...Shape, plan: Address, shortWeights: Address, weights: Address, border: number]
  ): void;
  displace(
    pairs: Address,
    pixels: Address,
    ...rest: [...Shape, fieldX: Address, fieldY: Address, scale: number, plan: Address]
  ): void;

  splitColours(
    pixels: Address,
    ...rest: [...Shape, luma: Address, blue: Address, red: Address, stride: number, rows: number]
  ): void;
  halveChroma(plane: Address, halved: Address, stride: number, rows: number, height: number): void;
  compressBlocks(
    plane: Address,
    stride: number,
    rows: number,
    ...tables: [basis: Address, steps: Address, reciprocals: Address]
  ): void;
  mergeGrey(luma: Address, stride: number, pixels: Address, ...size: Size): void;
  mergeColours(
    luma: Address,
    blue: Address,
    red: Address,
    ...rest: [stride: number, pixels: Address, ...Size, scratch: Address]
  ): void;

  resizeAcross(
    source: Address,
    target: Address,
    ...rest: [rowLength: number, rows: number, channels: number, taps: Address, outputs: number]
  ): void;
  resizeDown(source: Address, target: Address, rowLength: number, taps: Address, outputs: number): void;

  ssim(a: Address, b: Address, ...rest: [...Shape, scratch: Address]): number;
}

// TypeScript declares this global only together with the browser's.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernels };
};

function load(): Kernels {
  const path = packagePath('dist', 'kernels.wasm');
  if (!existsSync(path)) throw new Error(`${path} does not exist. Run "npm run build".`);
  return new WebAssembly.Instance(new WebAssembly.Module(readFileSync(path))).exports;
}

let loaded: Kernels | undefined;

/** Loads at the first use, so that commands and domains without pixels do not pay for it. */
export function wasm(): Kernels {
  loaded ??= load();
  return loaded;
}
