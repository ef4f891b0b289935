// What the readers of all tasks share: from a decoded picture to stored bytes.

import { createHash } from 'node:crypto';
import { stampOfFile } from '../../../files/fingerprint.js';
import type { Reader } from '../../domain.js';
import type { Image, ImageView } from '../image.js';
import { ingestKey, sampleOf, storedBytes, storedSample } from '../preprocess/working.js';
import { eightBitReader } from './bit-depth.js';
import { hashPixels } from './codec.js';
import { imageSignature } from './near-copies.js';
import { decodeFile } from './records.js';
import type { LoadedImage } from './source.js';
import type { FileImage } from './stored-pixels.js';

/** The members of a `Reader` that are the same whatever the truth. */
export const storedPictures: Omit<Reader<Image, ImageView>, 'open' | 'fingerprint'> = {
  ingestKey,
  decode: storedSample,
  signature: imageSignature,
};

export function loadedImage({ file, ...decoded }: FileImage, view: ImageView): LoadedImage {
  const { width, height } = file ?? decoded;
  const contentHash = file?.contentHash ?? hashPixels(decoded);
  return { image: sampleOf(decoded, view), contentHash, original: { width, height } };
}

/** What a record's `load` gives for a picture. */
export function asStored(
  { image, contentHash }: LoadedImage,
  view: ImageView,
): { bytes: Uint8Array; contentHash: string } {
  return { bytes: storedBytes(image, view), contentHash };
}

/** Gives the function that loads one of `files`, the pictures of the data at `path`. It rejects with `UnreadableSample`. */
export function pictureLoader(
  path: string,
  files: string[],
  bitDepth: number | undefined,
): (file: string, view: ImageView) => Promise<LoadedImage> {
  async function* records() {
    for (const [position, file] of files.entries()) yield { position, decode: () => decodeFile(file) };
  }
  const withEightBits = eightBitReader(path, { records }, bitDepth);
  return async (file, view) => loadedImage(await withEightBits(await decodeFile(file, view)), view);
}

/** A hash of the settings and of the path, size and time of each file. A file may be missing. */
export async function hashFiles(
  settings: unknown[],
  ...lists: (AsyncIterable<string> | Iterable<string>)[]
): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify(settings));
  for (const files of lists) {
    for await (const file of files) {
      hash.update(JSON.stringify(await stampOfFile(file)));
    }
  }
  return hash.digest('hex');
}
