import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { checkCount, LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { damagedFile, readChunks, readHead } from '../bytes.js';
import { quote } from '../wording.js';
import { checkArraySize, type ElementType, isNumeric, type StoredArray } from './array.js';

const MAGIC = '\x93NUMPY';
const MAX_HEADER_BYTES = 64 * 1024;

export function isNpy(head: Buffer): boolean {
  return head.toString('latin1', 0, MAGIC.length) === MAGIC;
}

function parseType(name: string, descriptor: string): ElementType {
  const match = /^([<>|=]?)([uifbUS])([1-9]\d{0,3})$/.exec(descriptor);
  if (match) {
    const kind = match[2] as ElementType['kind'];
    const type = { kind, bytes: Number(match[3]) * (kind === 'U' ? 4 : 1), littleEndian: match[1] !== '>' };
    if (kind === 'U' || kind === 'S' || isNumeric(type)) return type;
  }
  const content = descriptor.includes('O') ? 'pickled Python objects' : `elements of the type ${quote(descriptor)}`;
  throw new UserError(
    `${name} holds ${content}, which are not read. Save a plain array of numbers or strings, ` +
      "such as np.stack(images).astype('uint8').",
  );
}

async function parseNpy(name: string, chunks: () => AsyncIterable<Buffer>): Promise<StoredArray> {
  const head = await readHead(chunks(), MAX_HEADER_BYTES);
  const damaged = new UserError(`${name} has no valid .npy header. Copy it again, or save it again with numpy.save.`);
  if (!isNpy(head) || head.length < 12) throw damaged;
  const headerBytes = head[6] === 1 ? 10 + head.readUInt16LE(8) : 12 + head.readUInt32LE(8);
  const text = head.toString('latin1', 10, headerBytes);
  const descriptor = /'descr':\s*(?:'([^']*)'|\[)/.exec(text);
  const order = /'fortran_order':\s*(True|False)/.exec(text);
  // Python 2 wrote sizes as `28L`.
  const sizes = /'shape':\s*\(([\d\s,L]*)\)/.exec(text);
  if (headerBytes > head.length || !descriptor || !order || !sizes) throw damaged;
  return {
    name,
    shape: (sizes[1].match(/\d+/g) ?? []).map(Number),
    type: parseType(name, descriptor[1] ?? 'structured'),
    fortranOrder: order[1] === 'True',
    headerBytes,
    chunks,
  };
}

export async function openNpy(path: string): Promise<StoredArray> {
  const array = await parseNpy(path, () => readChunks(path));
  await checkArraySize(array, path);
  return array;
}

async function* readMember(path: string, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  let zip: yauzl.ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(path, { autoClose: false });
    let checksum = 0;
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error(`wrong checksum for ${entry.fileName}`);
  } catch (error) {
    throw damagedFile(path, error);
  } finally {
    zip?.close();
  }
}

/** The arrays of an `.npz` by name. Each is opened on demand, so one of an unreadable type does no harm. */
export async function listNpz(path: string): Promise<Map<string, () => Promise<StoredArray>>> {
  const members = new Map<string, () => Promise<StoredArray>>();
  try {
    for await (const entry of (await yauzl.openPromise(path)).eachEntry()) {
      if (!entry.fileName.endsWith('.npy')) continue;
      const key = entry.fileName.slice(0, -'.npy'.length);
      members.set(key, async () => {
        const array = await parseNpy(`${path} (array ${quote(key)})`, () => readMember(path, entry));
        await checkArraySize(array, entry.uncompressedSize);
        return array;
      });
      if (members.size > LIMITS.npzArrays) break;
    }
  } catch (error) {
    throw damagedFile(path, error);
  }
  checkCount(path, members.size, LIMITS.npzArrays, 'arrays', 'Stack the samples into one array.');
  return members;
}
