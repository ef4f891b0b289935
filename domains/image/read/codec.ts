import { createHash, subtle } from 'node:crypto';
import { LIMITS } from '../../../core/config/limits.js';
import { messageOf } from '../../../core/util/errors.js';
import type { Image, ImageView } from '../image.js';
import { withChannels } from '../preprocess/fit.js';
import { reducedSize } from '../preprocess/working.js';
import { decodeBmp, isBmp } from './bmp.js';
import { decodeNetpbm, isNetpbm } from './netpbm.js';
import { loadSharp } from './sharp.js';
import { type Decoded, flattenAlpha, withEightBits } from './stored-pixels.js';
import { UnreadableSample } from './unreadable.js';

const FORMATS = ['jpeg', 'png', 'webp', 'tiff', 'gif', 'heif'];
/** A JPEG with more pixels is known by its bytes, so that no view has to decode all of it. */
const LARGE_JPEG_PIXELS = 2_000_000;

export interface DecodeOptions {
  /** The level behind what is transparent. */
  background?: number;
  /** Lets a large JPEG be decoded at the size that this view keeps, which is several times as quick. */
  view?: ImageView;
}

/** Says what is wrong with an image of this size, if it is past the limits. */
export function sizeProblem(width: number, height: number): string | undefined {
  if (width * height <= LIMITS.pixels && Math.max(width, height) <= LIMITS.imageSide) return undefined;
  return `${width} × ${height} is past the limit of ${LIMITS.pixels / 1e6} million pixels and ${LIMITS.imageSide} a side`;
}

/** The plain conversion that Pillow and OpenCV use; libvips would apply a printer's profile. */
function inksToRgb(inks: Uint8Array, pixels: number, stored: number): Uint8Array {
  const kept = stored - 1;
  const data = new Uint8Array(pixels * kept);
  for (let from = 0, to = 0; to < data.length; from += stored, to += kept) {
    const light = 1 - inks[from + 3] / 255;
    for (let channel = 0; channel < 3; channel++) data[to + channel] = (255 - inks[from + channel]) * light + 0.5;
    if (kept === 4) data[to + 3] = inks[from + 4];
  }
  return data;
}

function checkSize({ width, height }: { width: number; height: number }): void {
  const oversized = sizeProblem(width, height);
  if (oversized) throw new Error(`${oversized}; scale it down`);
}

async function decodeWithSharp(bytes: Uint8Array, { background, view }: DecodeOptions): Promise<Decoded> {
  // Training pipelines ignore colour profiles, and read on past a decoder's mere warnings.
  const input = loadSharp()(bytes, { autoOrient: true, ignoreIcc: true, failOn: 'error', limitInputPixels: false });
  const { format, width, height, depth, space, autoOrient: upright } = await input.metadata();
  if (!FORMATS.includes(format)) throw new Error(`${format} is not read; convert it to PNG`);
  checkSize({ width, height });
  if (depth !== 'uchar' && depth !== 'ushort') throw new Error(`its samples are ${depth}; save it with 8 or 16 bits`);
  if (space === 'grey16' || space === 'rgb16') {
    const { data, info } = await input
      .toColourspace(space)
      .raw({ depth: 'ushort' })
      .toBuffer({ resolveWithObject: true });
    const values = new Uint16Array(new Uint8Array(data).buffer);
    return { width: info.width, height: info.height, stored: info.channels, values };
  }
  const inked = space === 'cmyk';
  const isLarge = view && format === 'jpeg' && !inked && width * height > LARGE_JPEG_PIXELS;
  const size = isLarge && reducedSize(upright, view);
  if (size) input.resize(size.width, size.height, { fit: 'fill' });
  const converted = inked ? input.pipelineColourspace('cmyk').toColourspace('cmyk') : input.toColourspace('srgb');
  const { data, info } = await converted.raw().toBuffer({ resolveWithObject: true });
  const pixels = inked ? inksToRgb(data, width * height, info.channels) : new Uint8Array(data);
  const image = flattenAlpha(pixels, info.width, info.height, inked ? info.channels - 1 : info.channels, background);
  if (!isLarge) return image;
  // Off the main thread, like the decoding.
  const contentHash = Buffer.from(await subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)).toString('hex');
  return { ...image, file: { ...upright, contentHash } };
}

/** Decodes a picture file, upright. */
export async function decodeStored(bytes: Uint8Array, options: DecodeOptions = {}): Promise<Decoded> {
  if (bytes.length === 0) throw new UnreadableSample('the file is empty');
  try {
    if (!isBmp(bytes) && !isNetpbm(bytes)) return await decodeWithSharp(bytes, options);
    const image = isBmp(bytes) ? await decodeBmp(bytes) : decodeNetpbm(bytes);
    checkSize(image);
    return image;
  } catch (error) {
    const reason = messageOf(error).split('\n')[0];
    if (/unsupported image format/.test(reason))
      throw new UnreadableSample('not a JPEG, PNG, WebP, TIFF, BMP or PPM image');
    throw new UnreadableSample(`cannot be decoded: ${reason}`);
  }
}

/** The same, opaque and with 8 bits. */
export async function decodeImage(bytes: Uint8Array): Promise<Image> {
  return withEightBits(await decodeStored(bytes));
}

function isGrey({ data, channels }: Image): boolean {
  if (channels === 1) return true;
  for (let at = 0; at < data.length; at += 3) if (data[at] !== data[at + 1] || data[at] !== data[at + 2]) return false;
  return true;
}

/** SHA-256 of the size and the pixels. A grey picture has one hash, whether stored in one channel or three. */
export function hashPixels(image: Image): string {
  const { width, height, channels, data } = isGrey(image) ? withChannels(image, 1) : image;
  return createHash('sha256').update(`${width}x${height}x${channels}\n`).update(data).digest('hex');
}

/** A lossless PNG; grey stays grey. */
export function encodePng({ data, width, height, channels }: Image): Promise<Buffer> {
  return loadSharp()(data, { raw: { width, height, channels } })
    .toColourspace(channels === 1 ? 'b-w' : 'srgb')
    .png()
    .toBuffer();
}
