import { UserError } from '../core/util/errors.js';
import { quote } from './wording.js';

/** How a file's bytes become text. A file that is read without one has to be UTF-8. */
export interface Charset {
  /** A label of the WHATWG Encoding Standard. Default: UTF-8. */
  name?: string;
  /** Where the user can name another. */
  setting: string;
}

export const CHARSET_EXAMPLES = 'windows-1252, windows-1250, shift_jis or utf-16le';

/** For a run's data and its files of labels. */
export function charsetOf({ encoding }: { encoding?: string }): Charset {
  return { name: encoding, setting: 'data.encoding' };
}

/** A decoder that throws at a byte that its encoding does not have. */
export function decoderOf({ name = 'utf-8', setting }: Partial<Charset> = {}): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(name, { fatal: true });
  } catch {
    throw new UserError(
      `${setting} is ${quote(name)}, which is no known encoding. Give one such as ${CHARSET_EXAMPLES}.`,
    );
  }
}
