import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { findCompanion } from '../companions.js';
import { decodedModel } from '../decoded.js';
import type { ModelKind } from '../model.js';
import { checkListening } from './calls.js';
import { describeServed, openInference, type ServedModel } from './open-inference.js';
import { sameModelCheck } from './same-model.js';
import { type Endpoint, endpointNamed, IN_THE_FILE } from './settings.js';
import { type StoredTemplate, templateAnswer, templateHash } from './template.js';

const PREFIX = 'endpoint:';
const MAIN = 'endpoint.json';

/** All that is stored of an endpoint. Its address and its key are looked up for each call. */
type StoredEndpoint = {
  endpoint: string;
  /** Its model may be replaced at any time, so no two runs share a hash, nor any answer that is kept under one. */
  id: string;
} & ({ served: ServedModel } | { template: StoredTemplate });

async function companionsOf({ name, folder }: Endpoint, wanted: string[]): Promise<Record<string, string>> {
  if (!folder) return {};
  if (!existsSync(folder))
    throw new UserError(
      `The "folder" of the endpoint "${name}", ${folder}, does not exist. Correct it ${IN_THE_FILE}.`,
    );
  const found = await Promise.all(wanted.map(async (file) => [file, await findCompanion(folder, file)]));
  return Object.fromEntries(found.filter(([, path]) => path));
}

/** `endpoint:NAME`, an entry of the file that AEB_ENDPOINTS names. */
export const endpoint: ModelKind = {
  addressOf: (given) => (given.startsWith(PREFIX) ? given : undefined),
  matches: (source) => source.startsWith(PREFIX),

  async find(source, { config, companions = [] }) {
    const name = source.slice(PREFIX.length).trim();
    const found = await endpointNamed(name);
    const { settings, folder } = found;
    await checkListening(found);
    const classes = settings.classes ?? (Array.isArray(config?.labels) ? config.labels : undefined);
    const stored: StoredEndpoint = {
      endpoint: name,
      id: randomUUID(),
      ...(settings.request === undefined
        ? { served: await describeServed(found) }
        : { template: { hash: templateHash(settings), classes } }),
    };
    const files = { ...(await companionsOf(found, companions)), [MAIN]: Buffer.from(JSON.stringify(stored)) };
    return { name, main: MAIN, files, folder, classNames: settings.classes };
  },

  async load(path, name) {
    const stored: StoredEndpoint = JSON.parse(await readFile(path, 'utf8'));
    const checkSame = sameModelCheck(stored.endpoint, stored.id);
    const common = { name, folder: dirname(path), versions: {}, close: async (): Promise<void> => {} };
    return 'template' in stored
      ? decodedModel({ ...common, answer: templateAnswer(stored.endpoint, stored.template, checkSame) })
      : { ...common, isTrainable: false, ...(await openInference(stored.endpoint, stored.served, checkSame)) };
  },
};
