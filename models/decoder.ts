// A module of the user's that reads a model's raw outputs. The model's files refer to it.
import { pathToFileURL } from 'node:url';
import type { Decoder } from '../core/samples/tensors.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { during } from '../system/processes/progress-file.js';
import { type CodeSettings, launchOf, readReference, referTo } from './registered-code.js';

export const DECODER_FILE = 'decoder.json';

export async function decoderFiles(path: string): Promise<Record<string, Uint8Array>> {
  if (!/\.m?js$/.test(path)) throw new UserError(`"decoder" is ${path}. Set it to an ES module (.mjs).`);
  return { [DECODER_FILE]: Buffer.from(JSON.stringify(await referTo(path))) };
}

function failure(path: string, error: unknown): UserError {
  const frames = error instanceof Error ? (error.stack?.split('\n') ?? []) : [];
  const place = frames
    .find((line) => [path, pathToFileURL(path).href].some((each) => line.includes(each)))
    ?.match(/:(\d+):\d+\)?$/)?.[1];
  return new UserError(`The decoder ${path} failed${place ? ` in line ${place}` : ''}: ${messageOf(error)}`);
}

/** `file` is a stored model's `DECODER_FILE`. */
export async function loadDecoder(file: string, code?: CodeSettings): Promise<Decoder> {
  const reference = await readReference(file);
  const { source: path } = await launchOf(reference, code);
  // Node keeps a module for ever under its URL, and a worker outlives an edit.
  const url = `${pathToFileURL(path).href}?sha256=${reference.sha256}`;
  const module = await during(`loading the decoder ${path}`, () => import(url), { isSlowAtFirst: true }).catch(
    (error: unknown) => Promise.reject(failure(path, error)),
  );
  if (typeof module.default !== 'function')
    throw new UserError(`The decoder ${path} has no function as its default export. Write "export default function".`);
  return {
    path,
    decode(outputs, input) {
      try {
        return during(`the decoder ${path}`, () => module.default(outputs, input));
      } catch (error) {
        throw failure(path, error);
      }
    },
  };
}
