import { createReadStream, type Stats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { formatBytes } from '../core/config/limits.js';
import { messageOf, UserError } from '../core/util/errors.js';

const CHUNK_BYTES = 256 * 1024;

export function damagedFile(path: string, error: unknown): UserError {
  return new UserError(`${path} is truncated or damaged (${messageOf(error)}). Copy or download it again.`);
}

/** Words a failure that the user can mend. Others, such as a failing disk, stay as they are and are retried. */
export function explainFileError(path: string, error: unknown): unknown {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'].includes(code)) {
    return new UserError(`${path} does not exist. Check the path.`);
  }
  if (code === 'EACCES' || code === 'EPERM') {
    return new UserError(`${path} cannot be read: permission denied. Give this user read access to it.`);
  }
  return code.startsWith('Z_') ? damagedFile(path, error) : error;
}

export async function statPath(path: string): Promise<Stats> {
  return stat(path).catch((error: unknown) => Promise.reject(explainFileError(path, error)));
}

/** Refuses pipes and devices as well as folders: reading one may never end. */
export async function statFile(path: string): Promise<Stats> {
  const stats = await statPath(path);
  if (stats.isFile()) return stats;
  throw new UserError(`${path} is ${stats.isDirectory() ? 'a folder' : 'a pipe or a device'}. Name a file instead.`);
}

export async function isGzip(path: string): Promise<boolean> {
  await statFile(path);
  const file = await open(path).catch((error: unknown) => Promise.reject(explainFileError(path, error)));
  try {
    const { buffer } = await file.read(Buffer.alloc(3), 0, 3, 0);
    return buffer[0] === 0x1f && buffer[1] === 0x8b && buffer[2] === 8;
  } finally {
    await file.close();
  }
}

function tooLarge(path: string, maxBytes: number): UserError {
  return new UserError(
    `${path} is larger than the limit of ${formatBytes(maxBytes)}. Check that it is the right file, or split it.`,
  );
}

/** Streams a file, unpacked if it is gzip, whatever its name. `maxBytes` bounds the unpacked size. */
export async function* readChunks(path: string, maxBytes = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
  const packed = await isGzip(path);
  if (!packed && (await statFile(path)).size > maxBytes) throw tooLarge(path, maxBytes);
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  // A pipeline's error also reaches whoever iterates over its last stream.
  const stream = packed ? pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : file;
  let total = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      total += chunk.length;
      if (total > maxBytes) throw tooLarge(path, maxBytes);
      yield chunk;
    }
  } catch (error) {
    throw explainFileError(path, error);
  }
}

/** For a file that is about to be held whole. Only unpacking tells the size of gzip, and this keeps none of it. */
export async function checkUnpackedSize(path: string, maxBytes: number): Promise<void> {
  if (await isGzip(path)) await finished(Readable.from(readChunks(path, maxBytes), { highWaterMark: 1 }).resume());
}

/**
 * Cuts a stream into pieces of `length` bytes, from the byte `first` on and `gap` bytes apart. Only the last can be
 * shorter. A piece stays as it is while later ones are read.
 */
export async function* inPieces(
  chunks: AsyncIterable<Buffer>,
  length: number,
  first = 0,
  gap = 0,
): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let [at, missing] = [first, length];
  for await (const chunk of chunks) {
    while (at < chunk.length) {
      const part = chunk.subarray(at, at + missing);
      parts.push(part);
      at += part.length;
      missing -= part.length;
      if (missing > 0) continue;
      yield parts.length === 1 ? part : Buffer.concat(parts);
      [parts, at, missing] = [[], at + gap, length];
    }
    at -= chunk.length;
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}

export async function readHead(chunks: AsyncIterable<Buffer>, length: number): Promise<Buffer> {
  for await (const head of inPieces(chunks, length)) return head;
  return Buffer.alloc(0);
}
