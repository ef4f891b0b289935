import { Random } from '../../../core/util/random.js';
import type { Image } from '../image.js';

const PADDING_SHARE = 1 / 8;
const FACTOR_JITTER = 0.4;
/** In turns of the colour wheel. */
const HUE_JITTER = 0.1;

/** Changes levels (0 to 255, channels interleaved) in place. */
type Jitter = (levels: Float32Array, channels: number, random: Random) => void;

/** A random crop from the image padded with black, mirrored half of the time if `flip` allows it. */
export function cropAndFlip(image: Image, seed: number, flip: boolean): Image {
  const { width, height, channels } = image;
  const random = new Random(seed, 'crop');
  const [right, down] = [width, height].map((side) => {
    const padding = Math.round(side * PADDING_SHARE);
    return random.int(2 * padding + 1) - padding;
  });
  const mirrored = flip && random.chance(0.5);
  const data = new Uint8Array(image.data.length);
  for (let y = Math.max(0, -down); y < Math.min(height, height - down); y++) {
    for (let x = Math.max(0, -right); x < Math.min(width, width - right); x++) {
      const from = ((y + down) * width + x + right) * channels;
      const to = (y * width + (mirrored ? width - 1 - x : x)) * channels;
      for (let c = 0; c < channels; c++) data[to + c] = image.data[from + c];
    }
  }
  return { width, height, channels, data };
}

/** The usual training recipe: crop, flip, then brightness, contrast, saturation and hue jitter in a random order. */
export function standardAugment(image: Image, seed: number): Image {
  const result = cropAndFlip(image, seed, true);
  const random = new Random(seed, 'jitter');
  const levels = new Float32Array(result.data);
  const jitters = image.channels === 3 ? [brightness, contrast, saturation, hue] : [brightness, contrast];
  for (const jitter of random.shuffled(jitters)) jitter(levels, image.channels, random);
  for (let i = 0; i < levels.length; i++) result.data[i] = levels[i] + 0.5;
  return result;
}

const drawFactor = (random: Random): number => random.between(1 - FACTOR_JITTER, 1 + FACTOR_JITTER);

const greyAt = (levels: Float32Array, i: number, channels: number): number =>
  channels === 1 ? levels[i] : 0.299 * levels[i] + 0.587 * levels[i + 1] + 0.114 * levels[i + 2];

function stretch(level: number, pivot: number, factor: number): number {
  return Math.max(0, Math.min(255, pivot + (level - pivot) * factor));
}

const brightness: Jitter = (levels, _channels, random) => {
  const factor = drawFactor(random);
  for (let i = 0; i < levels.length; i++) levels[i] = stretch(levels[i], 0, factor);
};

const contrast: Jitter = (levels, channels, random) => {
  const factor = drawFactor(random);
  let total = 0;
  for (let i = 0; i < levels.length; i += channels) total += greyAt(levels, i, channels);
  const meanGrey = (total * channels) / levels.length;
  for (let i = 0; i < levels.length; i++) levels[i] = stretch(levels[i], meanGrey, factor);
};

const saturation: Jitter = (levels, channels, random) => {
  const factor = drawFactor(random);
  for (let i = 0; i < levels.length; i += channels) {
    const grey = greyAt(levels, i, channels);
    for (let c = i; c < i + channels; c++) levels[c] = stretch(levels[c], grey, factor);
  }
};

const hue: Jitter = (levels, channels, random) => {
  // Hues are in sixths of a turn: red at 0, green at 2, blue at 4.
  const turn = 6 * random.between(-HUE_JITTER, HUE_JITTER);
  for (let i = 0; i < levels.length; i += channels) {
    const red = levels[i];
    const green = levels[i + 1];
    const blue = levels[i + 2];
    const top = Math.max(red, green, blue);
    const chroma = top - Math.min(red, green, blue);
    if (chroma === 0) continue;
    let angle = turn;
    if (top === red) angle += (green - blue) / chroma;
    else if (top === green) angle += 2 + (blue - red) / chroma;
    else angle += 4 + (red - green) / chroma;
    for (let c = 0; c < 3; c++) {
      // A channel is full within one sixth of its own hue, and fades out over the next.
      const around = Math.abs(angle - 2 * c);
      const distance = around > 3 ? 6 - around : around;
      levels[i + c] = top - chroma * (distance < 1 ? 0 : distance > 2 ? 1 : distance - 1);
    }
  }
};
