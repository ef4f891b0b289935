import { UserError } from '../../core/util/errors.js';
import { readChunks, readHead } from '../bytes.js';
import { checkArraySize, type ElementType, type StoredArray } from './array.js';

const MAX_AXES = 4;
const TYPE_CODES = new Map<number, Pick<ElementType, 'kind' | 'bytes'>>([
  [0x08, { kind: 'u', bytes: 1 }],
  [0x09, { kind: 'i', bytes: 1 }],
  [0x0b, { kind: 'i', bytes: 2 }],
  [0x0c, { kind: 'i', bytes: 4 }],
  [0x0d, { kind: 'f', bytes: 4 }],
  [0x0e, { kind: 'f', bytes: 8 }],
]);

/** The element type and shape, if these first bytes of a file are an IDX header. */
export function parseIdxHeader(head: Buffer): Pick<StoredArray, 'type' | 'shape' | 'headerBytes'> | undefined {
  const type = TYPE_CODES.get(head[2]);
  const axes = head[3];
  const headerBytes = 4 + 4 * axes;
  if (head[0] !== 0 || head[1] !== 0 || !type || !(axes <= MAX_AXES && headerBytes <= head.length)) return undefined;
  const shape = Array.from({ length: axes }, (_, axis) => head.readUInt32BE(4 + 4 * axis));
  return { type: { ...type, littleEndian: false }, shape, headerBytes };
}

/** Opens a file in the format of MNIST. */
export async function openIdx(path: string): Promise<StoredArray> {
  const header = parseIdxHeader(await readHead(readChunks(path), 4 + 4 * MAX_AXES));
  if (!header) {
    throw new UserError(`${path} has no IDX or .npy header. Check that it is the right file and that it is complete.`);
  }
  const array = { ...header, name: path, fortranOrder: false, chunks: () => readChunks(path) };
  await checkArraySize(array, path);
  return array;
}
