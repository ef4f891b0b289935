import { endianness } from 'node:os';
import { Float16Array } from '@petamoriken/float16';
import { formatBytes, LIMITS, MIB } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { inPieces, isGzip, statFile } from '../bytes.js';

export interface ElementType {
  /** NumPy's letters: unsigned, signed, float, boolean, UTF-32 text, byte text. */
  kind: 'u' | 'i' | 'f' | 'b' | 'U' | 'S';
  bytes: number;
  littleEndian: boolean;
}

/** An array in a file (IDX, `.npy`, or a member of an `.npz`) that is read a row at a time. */
export interface StoredArray {
  /** How messages name it. */
  name: string;
  shape: number[];
  type: ElementType;
  fortranOrder: boolean;
  headerBytes: number;
  /** The whole file from its start, header included. */
  chunks(): AsyncIterable<Buffer>;
}

const FORTRAN_BLOCK_BYTES = 128 * MIB;

export function rowLength(array: StoredArray): number {
  return array.shape.slice(1).reduce((product, size) => product * size, 1);
}

export function describeShape(array: StoredArray): string {
  return `${array.name} has the shape (${array.shape.join(', ')})`;
}

function truncated(array: StoredArray): UserError {
  return new UserError(
    `${array.name} is truncated: it ends before the ${array.shape[0]} records that its header declares. ` +
      'Copy or download it again.',
  );
}

/** Refuses an empty or oversized array, and a file too short for it, before any row is read. `file` is a path or a size. */
export async function checkArraySize(array: StoredArray, file: string | number): Promise<void> {
  const rowBytes = rowLength(array) * array.type.bytes;
  if (array.shape.length === 0 || array.shape.includes(0)) {
    throw new UserError(`${describeShape(array)}, so it holds no records. Save an array with a row for each sample.`);
  }
  if (
    array.shape[0] > LIMITS.arrayRows ||
    rowBytes > LIMITS.arrayRowBytes ||
    array.shape[0] * rowBytes > LIMITS.arrayBytes
  ) {
    throw new UserError(
      `${describeShape(array)}, past the limits of ${count(LIMITS.arrayRows)} records, ${formatBytes(LIMITS.arrayRowBytes)} a record and ` +
        `${formatBytes(LIMITS.arrayBytes)} in all. If the file is not damaged, save a part of it.`,
    );
  }
  if (typeof file === 'string' && (await isGzip(file))) return;
  const size = typeof file === 'string' ? (await statFile(file)).size : file;
  if (size < array.headerBytes + array.shape[0] * rowBytes) throw truncated(array);
}

/** `count` whole pieces of the data. Reading on to the end is also what makes gzip and zip verify their checksums. */
async function* readPieces(
  array: StoredArray,
  count: number,
  length: number,
  first = 0,
  gap = 0,
): AsyncGenerator<Buffer> {
  let left = count;
  for await (const piece of inPieces(array.chunks(), length, array.headerBytes + first, gap)) {
    if (left-- === 0) {
      throw new UserError(
        `${array.name} holds more data than its header declares. Save it again, one array to a file.`,
      );
    }
    if (piece.length < length) throw truncated(array);
    yield piece;
  }
  if (left > 0) throw truncated(array);
}

/** Streams the bytes of each row (the first axis), in C order whatever the file's order. */
export function readRows(array: StoredArray): AsyncGenerator<Buffer> {
  const rowBytes = rowLength(array) * array.type.bytes;
  const isTransposed = array.fortranOrder && rowLength(array) > 1;
  return isTransposed ? readFortranRows(array, rowBytes) : readPieces(array, array.shape[0], rowBytes);
}

/** Where the `index`-th element of a Fortran-ordered row lies in C order. */
function indexInCOrder(index: number, sizes: readonly number[]): number {
  let rest = index;
  let result = 0;
  for (const size of sizes) {
    result = result * size + (rest % size);
    rest = Math.floor(rest / size);
  }
  return result;
}

/** Fortran order spreads each row over the whole file, so every block of rows takes one pass over it. */
async function* readFortranRows(array: StoredArray, rowBytes: number): AsyncGenerator<Buffer> {
  const [rows, ...sizes] = array.shape;
  const { bytes } = array.type;
  const blockRows = Math.max(1, Math.floor(FORTRAN_BLOCK_BYTES / rowBytes));
  for (let first = 0; first < rows; first += blockRows) {
    const taken = Math.min(blockRows, rows - first);
    const block = Buffer.alloc(taken * rowBytes);
    let element = 0;
    for await (const run of readPieces(array, rowLength(array), taken * bytes, first * bytes, (rows - taken) * bytes)) {
      const offset = indexInCOrder(element++, sizes) * bytes;
      for (let row = 0; row < taken; row++) {
        for (let byte = 0; byte < bytes; byte++) block[row * rowBytes + offset + byte] = run[row * bytes + byte];
      }
    }
    for (let row = 0; row < taken; row++) yield block.subarray(row * rowBytes, (row + 1) * rowBytes);
  }
}

const NUMBER_VIEWS: Record<string, (buffer: ArrayBuffer) => ArrayLike<number>> = {
  b1: (buffer) => new Uint8Array(buffer),
  u1: (buffer) => new Uint8Array(buffer),
  u2: (buffer) => new Uint16Array(buffer),
  u4: (buffer) => new Uint32Array(buffer),
  u8: (buffer) => Array.from(new BigUint64Array(buffer), Number),
  i1: (buffer) => new Int8Array(buffer),
  i2: (buffer) => new Int16Array(buffer),
  i4: (buffer) => new Int32Array(buffer),
  i8: (buffer) => Array.from(new BigInt64Array(buffer), Number),
  f2: (buffer) => Float32Array.from(new Float16Array(buffer)),
  f4: (buffer) => new Float32Array(buffer),
  f8: (buffer) => new Float64Array(buffer),
};

export function isNumeric(type: ElementType): boolean {
  return `${type.kind}${type.bytes}` in NUMBER_VIEWS;
}

export function numbersOf(row: Buffer, type: ElementType): ArrayLike<number> {
  // The copy aligns the elements, and keeps a byte swap from touching the row.
  const { buffer } = new Uint8Array(row);
  if (type.littleEndian !== (endianness() === 'LE')) {
    if (type.bytes === 2) Buffer.from(buffer).swap16();
    if (type.bytes === 4) Buffer.from(buffer).swap32();
    if (type.bytes === 8) Buffer.from(buffer).swap64();
  }
  return NUMBER_VIEWS[`${type.kind}${type.bytes}`](buffer);
}

export function textOf(element: Buffer, type: ElementType): string {
  if (type.kind === 'S') return element.toString('utf8').replaceAll('\0', '');
  const points = Array.from(numbersOf(element, { ...type, kind: 'u', bytes: 4 })).filter(Boolean);
  return points.map((point) => (point > 0x10ffff ? '\ufffd' : String.fromCodePoint(point))).join('');
}
