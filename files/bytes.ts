import { createReadStream, type Stats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { formatBytes } from '../core/config/limits.js';
import { messageOf, UserError } from '../core/util/errors.js';

const CHUNK_BYTES = 256 * 1024;

export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** Words a failure that the user can mend. Others, such as a failing disk, stay as they are and are retried. */
export function explainFileError(path: string, error: unknown): unknown {
  const code = errorCode(error);
  if (['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'].includes(code)) {
    return new UserError(`${path} does not exist. Check the path.`);
  }
  if (code === 'EACCES' || code === 'EPERM') {
    return new UserError(`${path} cannot be read: permission denied. Give this user read access to it.`);
  }
  if (code.startsWith('Z_')) {
    return new UserError(`${path} is truncated or damaged (${messageOf(error)}). Copy or download it again.`);
  }
  return error;
}

export async function statPath(path: string): Promise<Stats> {
  try {
    return await stat(path);
  } catch (error) {
    throw explainFileError(path, error);
  }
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

/** Cuts a stream into pieces of the lengths asked for. Close it when done. */
export class ByteReader {
  private readonly chunks: AsyncIterator<Buffer>;
  private pending: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  /** Gives fewer bytes only at the end of the stream. Later reads leave the result untouched. */
  async read(length: number): Promise<Buffer> {
    if (length <= this.pending.length) return this.take(length);
    const pieces: Buffer[] = [];
    await this.advance(length, (piece) => pieces.push(piece));
    return Buffer.concat(pieces);
  }

  async skip(length: number): Promise<void> {
    await this.advance(length, () => {});
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  private async advance(length: number, use: (piece: Buffer) => void): Promise<void> {
    for (let left = length; left > 0; ) {
      if (this.pending.length === 0) {
        const next = await this.chunks.next();
        if (next.done) return;
        this.pending = next.value;
      }
      const piece = this.take(left);
      left -= piece.length;
      use(piece);
    }
  }

  private take(length: number): Buffer {
    const piece = this.pending.subarray(0, length);
    this.pending = this.pending.subarray(piece.length);
    return piece;
  }
}

export async function readHead(chunks: AsyncIterable<Buffer>, length: number): Promise<Buffer> {
  const reader = new ByteReader(chunks);
  try {
    return await reader.read(length);
  } finally {
    await reader.close();
  }
}
