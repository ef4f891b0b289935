import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chunks, range } from '../../../core/util/arrays.js';
import { measure } from '../../../engine/jobs/measure.js';
import { fromBytes, fromJson, toBytes, toJson } from '../../../models/endpoint/tensors.js';
import { table, tableModel } from '../../engine/model-support.js';
import { baselineOf, prepareIn, projectWith } from '../../engine/support.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { loaded, register, serve, stored, tableScores } from './support.js';

const KEY = 'k-5d1c0a77e3';
const INPUTS = [{ name: 'x', datatype: 'FP32', shape: [-1, 2] }];
const OUTPUTS = [{ name: 'out', datatype: 'FP32', shape: [-1, 2] }];

/** `served` may be changed while it runs. */
function tableServer(served = {}) {
  return serve(({ path, json, bytes, headers }) => {
    const { extensions = [], inputs = INPUTS, outputs = OUTPUTS, version = '1', edit = (output) => output } = served;
    if (path === '/v2') return { body: { name: 'server', extensions } };
    if (path === '/v2/models/m') return { body: { name: 'm', inputs, outputs } };
    if (path !== '/v2/models/m/infer') return { status: 404, body: { error: 'no such model' } };
    const tail = bytes.subarray(Number(headers['inference-header-content-length']));
    const values = json.inputs[0].data ?? range(tail.length / 4).map((i) => tail.readFloatLE(4 * i));
    const data = chunks(values, 2).flatMap(([a]) => tableScores(a));
    const output = { name: 'out', datatype: 'FP32', shape: [data.length / 2, 2] };
    const reply = { model_name: 'm', model_version: version };
    if (!json.outputs[0].parameters?.binary_data) return { body: { ...reply, outputs: [edit({ ...output, data })] } };
    const head = JSON.stringify({
      ...reply,
      outputs: [{ ...output, parameters: { binary_data_size: 4 * data.length } }],
    });
    const body = Buffer.concat([Buffer.from(head), Buffer.from(Float32Array.from(data).buffer)]);
    return { headers: { 'inference-header-content-length': head.length }, body };
  });
}

const feedsOf = (rows: number) => ({ x: { data: Float32Array.from(range(2 * rows)), shape: [rows, 2] } });
const rowsFrom = async (model, rows = 3) => (await model.rows(feedsOf(rows), 'out')).map((row) => [...row]);
const expected = (rows = 3) => range(rows).map((row) => tableScores(2 * row));

test('an ONNX file, an Open Inference server and a template give the same flips, and no address or key is stored', async () => {
  const inference = await tableServer();
  const plain = await serve(({ json }) => ({ body: { scores: json.rows.map(({ a }) => tableScores(a)) } }));
  const template = { url: plain.url, key: KEY, request: { rows: ['{{row}}'] }, batch: 200, scores: 'scores' };
  const endpoints = JSON.stringify({ served: { url: inference.url, model: 'm', key: KEY }, template });
  register({}, { 'endpoints.yaml': endpoints });
  const folder = projectWith(
    { 'model.onnx': tableModel(2), 'a.csv': table([0, 1]) },
    { domain: 'table', data: 'a.csv', models: ['model.onnx', 'endpoint:served', 'endpoint:template'] },
  );
  const { engine, prepared, said } = await prepareIn(folder);
  const baselines = await Promise.all(
    prepared.targets.map(async (each) => engine.store.putJson(await baselineOf(engine, each))),
  );
  let flips = 0;
  for (const { name, parameters } of prepared.operators) {
    const step = { operator: name, parameters: Object.fromEntries(parameters.map((each) => [each.name, each.max])) };
    const job = { baselines, samples: range(160), seed: 0, minFidelity: 0, includeWrong: false };
    const [own, ...others] = (await measure(engine, { ...job, recipe: { steps: [step] } })).outcomes;
    for (const other of others) expect(other.passed, name).toEqual(own.passed);
    flips += own.passed.filter((passed) => passed === false).length;
  }
  expect(flips).toBeGreaterThan(0);
  expect(inference.posts()[0].headers.authorization).toBe(`Bearer ${KEY}`);
  const kept = [join(folder, 'store'), join(process.env.AEB_HOME, 'endpoints')].flatMap((root) =>
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1')),
  );
  expect([...kept, said, JSON.stringify(prepared)].join()).not.toMatch(new RegExp(`${KEY}|127\\.0\\.0\\.1`));
});

test.each(['', '/', '/v2', '/v2/models/m', '/v2/models/m/infer/'])('the url may end in "%s"', async (ending) => {
  register({ url: (await tableServer()).url + ending, ...(!ending.includes('models') && { model: 'm' }) });
  expect(await rowsFrom(await loaded())).toEqual(expected());
});

test('tensors go as bytes where the server has the extension, unless that is turned off', async () => {
  const server = await tableServer({ extensions: ['binary_tensor_data'] });
  const change = register({ url: server.url, model: 'm' });
  const model = await loaded();
  expect(await rowsFrom(model)).toEqual(expected());
  change({ binary: false });
  expect(await rowsFrom(model)).toEqual(expected());
  expect(server.posts().map(({ json }) => 'data' in json.inputs[0])).toEqual([false, true]);
});

test('a batch is split as the settings say, and a fixed one is padded', async () => {
  const [free, fixed] = [await tableServer(), await tableServer({ inputs: [{ ...INPUTS[0], shape: [4, 2] }] })];
  for (const { url } of [free, fixed]) {
    register({ url, model: 'm', batch: 2, concurrency: 1 });
    expect(await rowsFrom(await loaded(), 5)).toEqual(expected(5));
  }
  expect([free, fixed].map(({ posts }) => posts().map(({ json }) => json.inputs[0].shape[0]))).toEqual([
    [2, 2, 1],
    [4, 4],
  ]);
});

test('a server that lists no tensors takes them from the settings', async () => {
  const change = register({ url: (await tableServer({ inputs: [], outputs: [] })).url, model: 'm' });
  await expectRefusal(loaded(), /does not list its inputs.*model-settings\.json/);
  change({ inputs: INPUTS, outputs: OUTPUTS });
  expect(await rowsFrom(await loaded())).toEqual(expected());
});

test.each([
  [({ data, ...rest }) => ({ ...rest, shape: [2, 2], data: data.slice(2) }), /\[2, 2\] for a batch of 3/],
  [({ data, ...rest }) => ({ ...rest, data: data.slice(1) }), /5 values for "out" of the shape \[3, 2\]/],
  [(output) => ({ ...output, shape: [2, 3] }), /metadata says \[-1, 2\]/],
  [(output) => ({ ...output, shape: [6] }), /\[6\] for a batch of 3/],
  [(output) => ({ ...output, data: output.data.with(0, null) }), /values in "out" that are no FP32/],
  [(output) => ({ ...output, datatype: 'BYTES', data: output.data.map(String) }), /no FP32/],
  [(output) => ({ ...output, name: 'other' }), /no output "out"/],
  [() => 'out', /no "outputs"/],
])('a wrong reply is an error, and never a score: %#', async (edit, message) => {
  register({ url: (await tableServer({ edit })).url, model: 'm' });
  await expectRefusal(rowsFrom(await loaded()), message);
});

test('another version or signature in mid-run is noticed by every process, and a new run takes it', async () => {
  const served = {};
  register({ url: (await tableServer(served)).url, model: 'm' });
  const load = await stored();
  const model = await load();
  await rowsFrom(model);
  served.version = '2';
  await expectRefusal(rowsFrom(model), /another model.*was "m 1", and is now "m 2".*aeb retry/);
  await expectRefusal(rowsFrom(await load()), /another model/);
  expect(await rowsFrom(await loaded())).toEqual(expected());
  served.outputs = [{ ...OUTPUTS[0], shape: [-1, 3] }];
  await expectRefusal(load(), /another model.*its list of outputs/);
});

test('a model that the server does not have is refused at once', async () => {
  register({ url: (await tableServer()).url, model: 'n' });
  await expectRefusal(loaded(), /HTTP 404.*no such model.*"model"/);
});

test('every datatype comes back from JSON and from bytes as it was', () => {
  const numeric = ['FP16', 'FP32', 'FP64', 'UINT8', 'INT8', 'INT16', 'INT32', 'INT64'];
  const tensors = fc.oneof(
    fc.tuple(fc.constantFrom(...numeric), fc.array(fc.nat(127))),
    fc.tuple(fc.constant('BOOL'), fc.array(fc.nat(1))),
    fc.tuple(fc.constant('BYTES'), fc.array(fc.string({ unit: 'grapheme' }))),
  );
  const comesBack = ([datatype, values]) => {
    const data = datatype === 'BYTES' ? values : Float64Array.from(values);
    const bytes = Buffer.concat([Buffer.alloc(1), toBytes(data, datatype)]).subarray(1);
    for (const back of [fromJson(toJson(data, datatype), datatype), fromBytes(bytes, datatype)])
      expect(Array.from(back, String)).toEqual(values.map(String));
  };
  fc.assert(fc.property(tensors, comesBack), { seed: 1 });
  expect([...toBytes(['é'], 'BYTES')]).toEqual([2, 0, 0, 0, 0xc3, 0xa9]);
  expect([fromBytes(Buffer.alloc(5), 'FP32'), fromBytes(Buffer.from([2, 0, 0, 0, 65]), 'BYTES')]).toEqual([null, null]);
});
