// PBM, PGM and PPM, as text (P1 to P3) or bytes (P4 to P6).
import { type Decoded, withEightBits } from './stored-pixels.js';

const HEADER_BYTES = 4096;
const NUMBER = String.raw`(?:\s|#[^\r\n]*[\r\n])+(\d+)`;
const HEADER = new RegExp(String.raw`^P(?:[14]${NUMBER}${NUMBER}|[2356]${NUMBER}${NUMBER}${NUMBER})\s`);
const DEEPEST = 65_535;

export const isNetpbm = (bytes: Uint8Array): boolean => bytes[0] === 0x50 && bytes[1] >= 0x31 && bytes[1] <= 0x36;

/** The number of values in the body, and the one at each place. */
function bodyOf(body: Buffer, kind: number, width: number, white: number): [number, (at: number) => number] {
  if (kind <= 3) {
    const words = body.toString('latin1').match(kind === 1 ? /#.*|\S/g : /#.*|[^\s#]+/g) ?? [];
    const numbers = words.filter((word) => !word.startsWith('#'));
    return [numbers.length, (at) => Number(numbers[at])];
  }
  if (kind === 4) {
    const rowBytes = Math.ceil(width / 8);
    const bit = (x: number, y: number): number => (body[y * rowBytes + (x >> 3)] >> (7 - (x % 8))) & 1;
    return [Math.floor(body.length / rowBytes) * width, (at) => bit(at % width, Math.floor(at / width))];
  }
  return white > 255 ? [body.length >> 1, (at) => body.readUInt16BE(2 * at)] : [body.length, (at) => body[at]];
}

export function decodeNetpbm(bytes: Uint8Array): Decoded {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const header = HEADER.exec(file.toString('latin1', 0, HEADER_BYTES));
  const [width, height, white = 1] = header?.slice(1).filter(Boolean).map(Number) ?? [];
  if (!header || !width || !height || !white || white > DEEPEST) throw new Error('its header is damaged');
  const kind = Number(header[0][1]);
  const channels = kind % 3 === 0 ? 3 : 1;
  const count = width * height * channels;
  const [present, valueAt] = bodyOf(file.subarray(header[0].length), kind, width, white);
  if (present < count) throw new Error('it is truncated');
  // A stated depth, such as 4095, is scaled up to fill the bits. In a bitmap, 1 is black.
  const values = white > 255 ? new Uint16Array(count) : new Uint8Array(count);
  const gain = (white > 255 ? DEEPEST : 255) / white;
  for (let at = 0; at < count; at++) {
    const value = valueAt(at);
    if (!(value >= 0 && value <= white)) throw new Error(`it has a value outside 0 to ${white}`);
    values[at] = Math.round((kind % 3 === 1 ? 1 - value : value) * gain);
  }
  if (values instanceof Uint8Array) return { width, height, channels, data: values };
  const deep = { width, height, stored: channels, values };
  return white === DEEPEST ? deep : withEightBits(deep);
}
