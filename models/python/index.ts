import { randomUUID } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { decodedModel } from '../decoded.js';
import type { ModelKind } from '../model.js';
import { codeSource, launchOf, parseCode, readReference, referTo } from '../registered-code.js';
import { PythonProcess } from './process.js';

const [MAIN, REFERENCE] = ['function.json', 'reference.json'];

const isFunction = (source: string): boolean => parseCode(source)?.attribute !== undefined;
const jsonBytes = (value: object): Uint8Array => Buffer.from(JSON.stringify(value));

/** A function in the user's own Python. Only a reference to it is stored, and it runs where it is registered. */
export const python: ModelKind = {
  addressOf: (given, folder) => (isFunction(given) ? codeSource(given, folder) : undefined),
  matches: isFunction,
  async find(given) {
    const source = codeSource(given) as string;
    const { file, module = '', attribute } = parseCode(source) ?? {};
    const reference = await referTo(source);
    const stem = file ? basename(file, '.py') : module.replace(/^.*\./, '');
    return {
      name: attribute === 'predict' ? stem : `${stem}.${attribute}`,
      main: MAIN,
      files: {
        [MAIN]: jsonBytes({ function: basename(source), sha256: reference.sha256 }),
        // The same file may load new weights, so no run may share the process that an earlier one has left.
        [REFERENCE]: jsonBytes({ ...reference, run: randomUUID() }),
      },
    };
  },
  async load(path, name, _provider, code) {
    const folder = dirname(path);
    const reference = await readReference(join(folder, REFERENCE));
    const child = new PythonProcess(name, await launchOf(reference, code));
    const { versions, classNames } = await child.load(reference.sha256);
    return {
      ...decodedModel({
        name,
        folder,
        versions,
        answer: (batch) => child.answer(batch),
        close: async () => child.end(),
      }),
      classNames,
      hasEnded: () => child.hasEnded,
    };
  },
};
