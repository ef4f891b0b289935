import { stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { suggest } from '../../core/config/check.js';
import { UserError } from '../../core/util/errors.js';
import { keyOf, readServersFile, SERVER_SETTINGS } from '../../files/named-servers.js';
import { LoadCache } from '../../system/cache.js';
import { type Redactor, redactorOf } from '../../system/http/secrets.js';
import { KEY_PLACE, templateProblem } from './request-template.js';
import { tensorsSchema } from './tensors.js';

const text = z.union([z.string().trim().min(1), z.number().transform(String)]);
const path = z.string().trim().min(1);

const OPEN_INFERENCE = {
  model: text.optional(),
  version: text.optional(),
  folder: path.optional(),
  binary: z.boolean().optional(),
  inputs: tensorsSchema.optional(),
  outputs: tensorsSchema.optional(),
};

const TEMPLATE = {
  request: z.json().optional(),
  scores: path.optional(),
  labels: z.union([path, z.literal(false)]).optional(),
  boxes: z.union([path, z.array(path).length(4)], 'expected a path, or a list of four').optional(),
  modelVersion: path.optional(),
};

const endpointSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8080/v2/models/NAME' }),
  ...SERVER_SETTINGS,
  batch: z.number().int().min(1).max(4096).optional(),
  maxCalls: z.number().int().min(0).optional(),
  classes: z.array(z.union([text, z.boolean().transform(String)])).optional(),
  ...OPEN_INFERENCE,
  ...TEMPLATE,
});

/** One entry of the file that AEB_ENDPOINTS names. One with a `request` is a template, and any other is Open Inference. */
export type EndpointSettings = z.output<typeof endpointSchema>;

export interface Endpoint {
  name: string;
  settings: EndpointSettings;
  /** Where its tokenizer and other settings files lie. */
  folder?: string;
  key: string | undefined;
  /** With the key in its place. */
  headers: Record<string, string>;
  /** Whatever a server says goes through this before it is shown or stored. */
  redact: Redactor['detail'];
}

export const IN_THE_FILE = 'in the file that AEB_ENDPOINTS names';

const placesKey = ({ headers, request }: EndpointSettings): boolean =>
  JSON.stringify([headers, request]).includes(KEY_PLACE);

function problemOf(settings: EndpointSettings): string | undefined {
  const { url, model, request, batch, scores, labels, boxes, classes, headers, key, keyVariable } = settings;
  const given = (keys: object): string | undefined => Object.keys(keys).find((name) => name in settings);
  if (Object.entries(headers).some(([name, value]) => !/^[\w.-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value)))
    return 'has a header with a character that HTTP does not allow. Correct its "headers".';
  if (placesKey(settings) && !key && !keyVariable) return `has a place for its key. Give it "keyVariable" or "key".`;
  if (classes && new Set(classes).size < classes.length) return 'has a name twice in its "classes". Keep one.';
  if (request === undefined) {
    if (given(TEMPLATE)) return `has "${given(TEMPLATE)}" and no "request". Give it the body to send as "request".`;
    if (model || /\/v2\/models\/[^/]/.test(new URL(url).pathname)) return undefined;
    return 'names no model. For an Open Inference server give it a "model", and for any other a "request" and "scores".';
  }
  if (given(OPEN_INFERENCE))
    return `has "${given(OPEN_INFERENCE)}", which is for Open Inference, beside a "request". Keep one of them.`;
  if (!scores) return 'has no "scores". Give the path to them in its reply, as in "predictions.*.score".';
  if (boxes && !labels) return 'has "boxes" and no "labels". Give the path to the class of each box.';
  return templateProblem(request, batch !== undefined);
}

const files = new LoadCache<Map<string, EndpointSettings>>(2);

/** As the file is now, so that a raised cap or a new address needs no restart. */
export async function endpointNamed(name: string, env = process.env): Promise<Endpoint> {
  const file = env.AEB_ENDPOINTS;
  if (!file) {
    throw new UserError(
      `There is no endpoint "${name}", since AEB_ENDPOINTS is not set. Set it, for the command and for each worker, to a YAML file that says how to reach it (docs/reference/endpoints.md).`,
    );
  }
  const found = await stat(file).catch(() => undefined);
  const all = await files.get(JSON.stringify([file, found?.mtimeMs, found?.size]), () =>
    readServersFile(file, {
      variable: 'AEB_ENDPOINTS',
      noun: 'endpoint',
      schema: endpointSchema,
      needs: 'a "url"',
      problemOf,
    }),
  );
  const settings = all.get(name);
  if (!settings)
    throw new UserError(`${file} (AEB_ENDPOINTS) has no endpoint "${name}". ${suggest(name, [...all.keys()])}`);
  const key = keyOf(settings, 'endpoint', name, env);
  const own = Object.entries(settings.headers).map(([header, value]) => [
    header.toLowerCase(),
    value.replaceAll(KEY_PLACE, () => key ?? ''),
  ]);
  const headers = {
    ...(key && !placesKey(settings) && { authorization: `Bearer ${key}` }),
    ...Object.fromEntries(own),
  };
  const folder = settings.folder && resolve(dirname(file), settings.folder);
  return { name, settings, folder, key, headers, redact: (said) => redactorOf(settings, key, env).detail(said) };
}
