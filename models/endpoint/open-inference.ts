// The Open Inference protocol of KServe, Triton and MLServer. A domain feeds such a model as it does an ONNX file.

import { z } from 'zod';
import type { Row } from '../../core/samples/scores.js';
import type { Feeds, ModelSignature } from '../../core/samples/target.js';
import { batchOf, describeTensor } from '../../core/samples/tensors.js';
import { clamp, range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { HttpRequest, HttpResponse } from '../../system/http/request.js';
import type { Model } from '../model.js';
import { rowsOf } from '../rows.js';
import { call, concurrently, jsonIn, wrongReply } from './calls.js';
import { anotherModel, type SameModelCheck, shownVersion } from './same-model.js';
import { type Endpoint, type EndpointSettings, endpointNamed, IN_THE_FILE } from './settings.js';
import {
  fromBytes,
  fromJson,
  infoOf,
  JSON_LENGTH,
  type StatedTensor,
  tensorsSchema,
  toBytes,
  toJson,
} from './tensors.js';

/** What a server says of a model. */
export interface ServedModel {
  inputs: StatedTensor[];
  outputs: StatedTensor[];
  hasBinary: boolean;
}

/** Without a `batch`, a request has as many samples as keep it within both. */
const USUAL_BATCH = { samples: 64, values: 2 ** 20 };

const metadataSchema = z.object({
  name: z.string(),
  inputs: tensorsSchema.nullish(),
  outputs: tensorsSchema.nullish(),
});
const serverSchema = z.object({ extensions: z.array(z.string()) });
const replySchema = z.object({
  model_name: z.string().nullish(),
  model_version: z.union([z.string(), z.number()]).nullish(),
  outputs: z.array(
    tensorsSchema.element.extend({
      data: z.unknown().optional(),
      parameters: z.object({ binary_data_size: z.number().int().min(0).optional() }).nullish(),
    }),
  ),
});

/** The `url` may be that of the server, of the model or of its `infer`. */
function urlsOf({ url, model, version }: EndpointSettings): Record<'server' | 'model' | 'infer', URL> {
  const [, root, ownModel, ownVersion] =
    /^(.*?)(?:\/v2(?:\/models(?:\/([^/]+)(?:\/versions\/([^/]+))?(?:\/infer)?)?)?)?\/*$/.exec(new URL(url).pathname) ??
    [];
  const [name, number] = [
    model ? encodeURIComponent(model) : ownModel,
    version ? encodeURIComponent(version) : ownVersion,
  ];
  const at = (path: string): URL => Object.assign(new URL(url), { pathname: `${root}/v2${path}` });
  const path = `/models/${name}${number ? `/versions/${number}` : ''}`;
  return { server: at(''), model: at(path), infer: at(`${path}/infer`) };
}

async function statedTensors(endpoint: Endpoint, isFirst: boolean): Promise<Pick<ServedModel, 'inputs' | 'outputs'>> {
  const { name, settings } = endpoint;
  // A gateway may pass on nothing but predictions.
  if (settings.inputs && settings.outputs) return { inputs: settings.inputs, outputs: settings.outputs };
  const { body } = await call(endpoint, { url: urlsOf(settings).model }, { isFirst });
  const metadata = metadataSchema.safeParse(jsonIn(endpoint, body)).data;
  if (!metadata) throw wrongReply(endpoint, 'is not the metadata of an Open Inference model');
  const [inputs, outputs] = [settings.inputs ?? metadata.inputs, settings.outputs ?? metadata.outputs];
  if (inputs?.length && outputs?.length) return { inputs, outputs };
  throw new UserError(
    `The endpoint "${name}" does not list its ${inputs?.length ? 'outputs' : 'inputs'}. Declare them on its server (in MLServer's model-settings.json), ` +
      `or give it "inputs" and "outputs", each a list of { name, datatype, shape }, ${IN_THE_FILE}.`,
  );
}

async function hasBinary(endpoint: Endpoint): Promise<boolean> {
  // The server's own metadata is often not exposed, and JSON always works.
  const once = { ...endpoint, settings: { ...endpoint.settings, retries: 0 } };
  return call(once, { url: urlsOf(endpoint.settings).server })
    .then(({ body }) => serverSchema.parse(jsonIn(endpoint, body)).extensions.includes('binary_tensor_data'))
    .catch(() => false);
}

export async function describeServed(endpoint: Endpoint): Promise<ServedModel> {
  const tensors = await statedTensors(endpoint, true);
  const unknown = tensors.inputs.find((input) => infoOf(input).type === null);
  if (unknown) {
    throw new UserError(
      `The endpoint "${endpoint.name}" takes "${unknown.name}" as ${unknown.datatype}, which aeb cannot send. Serve the model with a type such as FP32 or INT64.`,
    );
  }
  return { ...tensors, hasBinary: endpoint.settings.binary ?? (await hasBinary(endpoint)) };
}

function requestOf(
  stated: StatedTensor[],
  feeds: Feeds,
  wanted: string[],
  isBinary: boolean,
): Omit<HttpRequest, 'url'> {
  const fed = stated.filter(({ name }) => Object.hasOwn(feeds, name));
  const parts = isBinary ? fed.map(({ name, datatype }) => toBytes(feeds[name].data, datatype)) : [];
  const inputs = fed.map(({ name, datatype }, i) => ({
    name,
    datatype,
    shape: feeds[name].shape,
    ...(isBinary
      ? { parameters: { binary_data_size: parts[i].length } }
      : { data: toJson(feeds[name].data, datatype) }),
  }));
  const outputs = wanted.map((name) => ({ name, ...(isBinary && { parameters: { binary_data: true } }) }));
  const json = Buffer.from(JSON.stringify({ inputs, outputs }));
  if (!isBinary) return { headers: { 'content-type': 'application/json' }, body: json };
  const headers = { 'content-type': 'application/octet-stream', [JSON_LENGTH]: String(json.length) };
  return { headers, body: Buffer.concat([json, ...parts]) };
}

function readReply(
  endpoint: Endpoint,
  { headers, body }: HttpResponse,
  wanted: StatedTensor[],
): { tensors: Feeds; version: string } {
  let at = Number(headers[JSON_LENGTH] ?? body.length);
  const reply = replySchema.safeParse(jsonIn(endpoint, body.subarray(0, at))).data;
  if (!reply) throw wrongReply(endpoint, 'has no "outputs" as the Open Inference protocol has them');
  const outputs = reply.outputs.map((output) => {
    const size = output.parameters?.binary_data_size;
    const bytes = size === undefined ? undefined : body.subarray(at, at + size);
    at += size ?? 0;
    return { ...output, bytes };
  });
  const tensorOf = (stated: StatedTensor): Feeds[string] => {
    const wrong = (problem: string): Error =>
      wrongReply(endpoint, `has ${problem}`, 'Correct the model on its server, or its "outputs"');
    const output = outputs.find(({ name }) => name === stated.name);
    if (!output) throw wrong(`no output "${stated.name}"`);
    const { name, datatype, shape, bytes } = output;
    const data = bytes ? fromBytes(bytes, datatype) : fromJson(output.data, datatype);
    if (!data || (datatype === 'BYTES') !== (stated.datatype === 'BYTES'))
      throw wrong(`values in "${name}" that are no ${stated.datatype}`);
    const described = `"${name}" of the shape [${shape.join(', ')}]`;
    if (data.length !== shape.reduce((all, size) => all * size, 1) || shape.some((size) => size < 0))
      throw wrong(`${data.length} values for ${described}`);
    // Servers add or drop a dimension of 1, so only like is compared with like.
    if (shape.length === stated.shape.length && stated.shape.some((size, i) => size > 0 && size !== shape[i]))
      throw wrong(`${described}, where its metadata says [${stated.shape.join(', ')}]`);
    return { data, shape };
  };
  return {
    tensors: Object.fromEntries(wanted.map((stated) => [stated.name, tensorOf(stated)])),
    version: [reply.model_name, reply.model_version].filter(Boolean).join(' '),
  };
}

const signatureOf = ({ inputs, outputs }: Omit<ServedModel, 'hasBinary'>): ModelSignature => ({
  inputs: inputs.map(infoOf),
  outputs: outputs.map(infoOf),
});

export async function openInference(
  name: string,
  served: ServedModel,
  checkSame: SameModelCheck,
): Promise<Pick<Model, 'signature' | 'rows' | 'run'>> {
  const signature = signatureOf(served);
  const now = signatureOf(await statedTensors(await endpointNamed(name), false));
  for (const side of ['inputs', 'outputs'] as const) {
    const [first, latest] = [signature, now].map((each) => shortList(each[side].map(describeTensor).sort(), Infinity));
    if (first !== latest) throw anotherModel(name, `its list of ${side}`, first, latest);
  }

  async function infer(endpoint: Endpoint, feeds: Feeds, outputs: string[], signal?: AbortSignal): Promise<Feeds> {
    const { settings } = endpoint;
    const request = requestOf(served.inputs, feeds, outputs, settings.binary ?? served.hasBinary);
    const response = await call(endpoint, { url: urlsOf(settings).infer, ...request }, { signal });
    const wanted = served.outputs.filter((output) => outputs.includes(output.name));
    const { tensors, version } = readReply(endpoint, response, wanted);
    await checkSame('its name and version', shownVersion(endpoint, version));
    return tensors;
  }

  async function rows(feeds: Feeds, output: string): Promise<Row[]> {
    const endpoint = await endpointNamed(name);
    const samples = Object.values(feeds)[0].shape[0];
    const perSample = sum(Object.values(feeds).map(({ data }) => data.length)) / samples;
    const fixed = signature.inputs[0].shape[0];
    const most =
      fixed ?? endpoint.settings.batch ?? clamp(Math.floor(USUAL_BATCH.values / perSample), 1, USUAL_BATCH.samples);
    const batches = await concurrently(endpoint, range(Math.ceil(samples / most)), async (place, signal) => {
      const from = place * most;
      // A fixed batch is padded, and the padding's rows are dropped.
      const size = fixed ?? Math.min(most, samples - from);
      const batch = Object.entries(feeds).map(([input, { data, shape }]) => [
        input,
        { data: batchOf(data, data.length / samples, from, size), shape: shape.with(0, size) },
      ]);
      const tensor = (await infer(endpoint, Object.fromEntries(batch), [output], signal))[output];
      if (tensor.shape.length > 1 ? tensor.shape[0] !== size : size > 1 && tensor.data.length !== size) {
        const problem = `has "${output}" of the shape [${tensor.shape.join(', ')}] for a batch of ${size}`;
        throw wrongReply(endpoint, problem, 'If it takes one sample at a time, set "batch: 1"');
      }
      const own = rowsOf(tensor, size, output, name);
      await checkSame(`the number of values a sample in "${output}"`, String(own[0].length));
      return own.slice(0, samples - from);
    });
    return batches.flat();
  }

  return {
    signature,
    rows,
    run: async (feeds, outputs = signature.outputs.flatMap((each) => (each.type ? [each.name] : []))) =>
      infer(await endpointNamed(name), feeds, outputs),
  };
}
