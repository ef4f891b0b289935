// The pixel loops, in AssemblyScript with 128-bit SIMD. `npm run build` compiles them, and ../loops.ts declares them.
//
// Every `usize` is an address from ../workspace.ts. Images are bytes with interleaved channels, and fields are one f32 a
// pixel. A loop works on whole vectors, so it may read and write a little past the end of a block, into the slack that
// follows each. No result depends on what is there.
//
// The hottest loops test at their end (`do … while`), since V8 moves constants and other fixed work out of no other kind.

export { drawBlobs, slopes } from './blobs';
export { addField, blend, copyChannel, mixColours, paint, takeColours } from './colour';
export { addOuterProduct, addScaled, fill, multiply, transpose } from './fields';
export { convolve, filterRows, pad, widenForTaps } from './filters';
export { planAffine, planProjective, resampleBicubic } from './geometry';
export { compressBlocks, halveChroma, mergeColours, mergeGrey, splitColours } from './jpeg';
export {
  average,
  dither,
  lookUp,
  lookUpFloats,
  pushAway,
  scaleLevels,
  sumLevels,
  toFloats,
  toLevels,
} from './levels';
export { cos, exp, log, sin } from './maths';
export { addImpulses, addNoise, addSmoothNoise, fillNormal } from './noise';
export { resizeAcross, resizeDown } from './resize';
export { sense } from './sensor';
export { ssim } from './ssim';
export { drawStrokes } from './strokes';
export { displace, pairUp } from './warps';

export function workspaceStart(): usize {
  return __heap_base;
}
