import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkedRequest } from '../../client/request.js';
import type { Feeds, Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { loadConfig } from '../../engine/config-file.js';
import { createEngine, type Engine } from '../../engine/engine.js';
import { measure } from '../../engine/jobs/measure.js';
import type { DecodedBatch } from '../../models/model.js';
import { messageBytes, messageReader } from '../../models/python/messages.js';
import { PythonProcess } from '../../models/python/process.js';
import {
  codeSettings,
  launchOf,
  referTo,
  registerCode,
  registerFoundCode,
  unregisterCode,
} from '../../models/registered-code.js';
import { packagePath } from '../../system/package.js';
import { providePython } from '../../system/programs/python.js';
import { table } from '../engine/model-support.js';
import { baselineOf, cleanAccuracy, engineIn, type Files, prepareIn, projectWith, within } from '../engine/support.js';
import { classifier, pictures } from '../support/onnx-models.js';
import { expectRefusal, fileWith, folderWith } from '../support/scratch-files.js';
import { encoderModel, PRAISE, reviewTable } from '../support/text-models.js';

let python: string;
beforeAll(async () => {
  python = await providePython(() => {});
}, 600_000);
beforeEach(() => void vi.stubEnv('AEB_MODEL_PYTHON', python));

/** As with `--model model.py:predict`. */
function prepareFunction(files: Files, config: object = {}, others: string[] = []) {
  const folder = projectWith(files, config);
  const models = ['model.py:predict', ...others].map((name) => join(folder, name));
  return prepareIn(folder, undefined, [`models=${JSON.stringify(models)}`]).then((all) => ({ ...all, folder }));
}

async function started(code: string): Promise<PythonProcess> {
  const source = `${fileWith('model.py', code)}:predict`;
  const child = new PythonProcess('model', { source, cwd: '.', env: process.env });
  onTestFinished(() => child.end());
  await child.load((await referTo(source)).sha256);
  return child;
}

async function outcomesUnderEach(
  engine: Engine,
  targets: Target[],
  operators: { name: string; parameters: { name: string; max: number }[] }[],
) {
  const baselines = await Promise.all(
    targets.map(async (each) => engine.store.putJson(await baselineOf(engine, each))),
  );
  const job = { baselines, samples: range(24), seed: 0, minFidelity: 0, includeWrong: false };
  const all = [];
  for (const { name, parameters } of operators) {
    const step = { operator: name, parameters: Object.fromEntries(parameters.map((each) => [each.name, each.max])) };
    all.push((await measure(engine, { ...job, recipe: { steps: [step] } })).outcomes);
  }
  return all;
}

const TABLE = { domain: 'table', data: 'a.csv' };
const WEIGHTED = `
from pathlib import Path
import numpy as np
middle = float((Path(__file__).parent / "weights.txt").read_text())
def predict(rows):
    return np.stack([middle - rows["a"], rows["a"] - middle], axis=1)
`;
const WEIGHTED_FILES = { 'model.py': WEIGHTED, 'weights.txt': '2.5', 'a.csv': table([0, 1]) };

test('one model as an ONNX file and as a function that prints gives the same flips', async () => {
  const code = `
import os
from pathlib import Path
import numpy as np, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(str(Path(__file__).parent / "model.onnx"), options)
class_names = ["red", "pink", "rose", "wine"]
def predict(pictures):
    os.write(1, b" ")
    return {"logits": session.run(None, {"image": (np.stack(pictures).transpose(0, 3, 1, 2) / 255).astype("f")})[0]}
`;
  const files = { ...classifier(), ...pictures(), 'model.py': code };
  const { engine, prepared, target } = await prepareFunction(files, { conditions: 'all' }, ['model.onnx']);
  expect(target.classNames).toEqual(['red', 'pink', 'rose', 'wine']);
  const outcomes = await outcomesUnderEach(engine, prepared.targets, prepared.operators);
  for (const [own, twin] of outcomes) expect(own).toEqual(twin);
  expect(outcomes.flatMap(([own]) => own.passed).filter((passed) => passed === false).length).toBeGreaterThan(50);
});

test('a text function gets strings, and may answer with the names of classes', async () => {
  const code = `
class_names = ["bad", "good"]
def predict(texts):
    return ["good" if any(word in text.lower() for word in ${JSON.stringify(PRAISE)}) else "bad" for text in texts]
`;
  const files = { ...within('encoder', encoderModel()), 'a.tsv': reviewTable(20), 'model.py': code };
  const config = { domain: 'text', data: 'a.tsv', search: { similarityModel: 'encoder' } };
  expect(await cleanAccuracy(await prepareFunction(files, config))).toBe(1);
});

test('a table function gets its columns by name with their types, and neither the key nor the label', async () => {
  const rows = range(60).map(
    (n) => `${n},${n % 2 ? 'sea' : n % 4 ? 'hill' : ''},${n % 5},${n % 9 ? n / 8 : ''},${n % 2}\n`,
  );
  const code = `
def predict(rows):
    assert {name: rows[name].dtype.kind for name in rows} == {"place": "O", "rooms": "i", "area": "f"}
    assert "" not in list(rows["place"])
    return [float(place == "sea") for place in rows["place"]]
`;
  const files = { 'a.csv': `id,place,rooms,area,label\n${rows.join('')}`, 'model.py': code };
  expect(await cleanAccuracy(await prepareFunction(files, TABLE))).toBe(1);
});

test('what a function returns becomes tensors for each sample, or a message that says what to return', async () => {
  const child = await started(`
import numpy as np
class_names = {0: "cat", 1: "dog"}
def predict(batch):
    if isinstance(batch[0], np.ndarray):
        return [{"mask": picture[..., 1] > 3} for picture in batch]
    return eval(batch[0] if isinstance(batch[0], str) else batch[0][1])
`);
  const plain = (answers: Feeds[]) =>
    answers.map((each) =>
      Object.entries(each).map(([name, { data, shape }]) => [name, shape, Array.from(data, Number)]),
    );
  const answer = async (batch: DecodedBatch) => plain(await child.answer(batch));
  const returning = (value: string) => answer({ texts: [['a pair', value]] });

  const ragged = [1, 2].map((width) => ({ width, height: 1, data: Uint8Array.from(range(3 * width)) }));
  expect(await answer({ pictures: ragged })).toEqual([[['mask', [1, 1, 1], [0]]], [['mask', [1, 1, 2], [0, 1]]]]);
  expect(await returning('np.float16([[1, 2], [3, 4]]).T[:1]')).toEqual([[['output', [1, 2], [1, 3]]]]);
  expect(await returning('[1]')).toEqual([[['output', [1, 2], [0, 1]]]]);
  expect(await returning('{"logits": [[1.5]], "loss": None, "layers": (1, 2)}')).toEqual([[['logits', [1, 1], [1.5]]]]);
  expect(await returning('[{"boxes": [[1, 2, 3, 4]], "labels": ["dog"], "scores": [0.5], "masks": [0]}]')).toEqual([
    [
      ['boxes', [1, 1, 4], [1, 2, 3, 4]],
      ['labels', [1, 1], [1]],
      ['scores', [1, 1], [0.5]],
    ],
  ]);
  expect((await returning('[{"boxes": [], "labels": [], "scores": []}]'))[0][0]).toEqual(['boxes', [1, 0, 4], []]);

  const refusals = {
    None: /returned None\. Return an array/,
    '[[1], [2]]': /returned 2 answers for a batch of 1/,
    '([1], [2])': /returned a tuple/,
    '["fox"]': /the class "fox"/,
    '[object()]': /no array of numbers/,
    '[{"label": "cat", "score": 1}]': /only the best label/,
    '[{"boxes": [[1, 2, 3, 4]], "labels": [], "scores": []}]': /with 0 labels and 0 scores/,
    '1 / 0': /raised an exception\.\nTraceback.*\n {2}File ".*model\.py", line 7, in predict.*ZeroDivisionError/s,
    'exit(3)': /SystemExit: 3/,
  };
  for (const [value, message] of Object.entries(refusals)) await expectRefusal(returning(value), message);
});

test('a message is whole however the pipe cuts it', () => {
  const bytes = Buffer.concat(messageBytes({ é: 1 }, [Uint8Array.of(1, 2), Uint8Array.of(3)]));
  for (const cut of range(bytes.length)) {
    const messages: unknown[] = [];
    const read = messageReader(({ header, body }) => messages.push([header, [...body]]));
    for (const part of [bytes.subarray(0, cut), bytes.subarray(cut), bytes]) read(part);
    expect(messages).toEqual(range(2).map(() => [{ é: 1 }, [1, 2, 3]]));
  }
});

test('a function that cannot load says why', async () => {
  await expectRefusal(started('import no_such_package'), /AEB_MODEL_PYTHON.*No module named 'no_such_package'/s);
  await expectRefusal(started('def forward(x): ...'), /is no function\. Define "predict"/);
  const absent = new PythonProcess('model', { source: 'a.b:c', cwd: '.', env: { VIRTUAL_ENV: '/no/venv' } });
  await expectRefusal(absent.load(null), /\/no\/venv\/bin\/python did not start/);
});

test('a crash gives the signal and the last output as a fault to retry, and the retry has a new process', async () => {
  const code = `${WEIGHTED}
import os
answer = predict
def predict(rows):
    flag = Path(__file__).parent / "crash"
    if flag.exists():
        flag.unlink()
        print("last words")
        os.abort()
    return answer(rows)
`;
  const prepared = await prepareFunction({ ...WEIGHTED_FILES, 'model.py': code }, TABLE);
  writeFileSync(join(prepared.folder, 'crash'), '');
  const error = await cleanAccuracy(prepared).catch((thrown) => thrown);
  expect(error).not.toBeInstanceOf(UserError);
  expect(error.message).toMatch(/ended unexpectedly \(SIGABRT\).*last words.*line 15 in predict/s);
  expect(await cleanAccuracy(prepared)).toBe(1);
});

test('a function that hangs ends with its parent', async () => {
  const file = fileWith('model.py', 'print("looping")\nwhile True: pass');
  const request = Buffer.concat(messageBytes({ file, sha256: (await referTo(file)).sha256 })).toString('hex');
  const script = `
    const args = ['-u', ${JSON.stringify(packagePath('models/python/host.py'))}, process.pid];
    const { stdio } = require('child_process').spawn(${JSON.stringify(python)}, args, { stdio: [0, 1, 2, 'pipe'], detached: true });
    stdio[3].write(Buffer.from('${request}', 'hex'));`;
  const parent = spawn(process.execPath, ['-e', script]);
  expect(String(await once(parent.stdout, 'data'))).toContain('looping');
  parent.kill('SIGKILL');
  // Python shares this pipe, so it ends only when both have.
  await once(parent.stdout, 'end');
});

test('new weights or an edited file stop a resumed run, and a new run takes them up', async () => {
  const { engine, target, folder } = await prepareFunction(WEIGHTED_FILES, TABLE);
  const resumed = () => cleanAccuracy({ engine: engineIn(folder), target });
  writeFileSync(join(folder, 'weights.txt'), '0.25');
  await expectRefusal(resumed(), /model answers clean samples otherwise than when the run began/);

  const config = await loadConfig({ config: join(folder, 'aeb.json'), models: [join(folder, 'model.py')] });
  const { models } = await checkedRequest(config, engineIn(folder));
  const later = { ...target, model: models[0].stored, firstAnswers: undefined };
  expect([await cleanAccuracy({ engine, target }), (await cleanAccuracy({ engine, target: later })) < 1]).toEqual([
    1,
    true,
  ]);

  writeFileSync(join(folder, 'weights.txt'), '2.5');
  expect(await resumed()).toBe(1);
  writeFileSync(join(folder, 'model.py'), `${WEIGHTED}\n`);
  await expectRefusal(resumed(), /model\.py is not as it was when the run began/);
});

test('harden and idle preprocessing keys are refused', async () => {
  const hardening = { ...TABLE, data: { test: 'a.csv', train: 'a.csv' }, harden: {} };
  await expectRefusal(prepareFunction(WEIGHTED_FILES, hardening), /aeb augment/);
  const folder = projectWith({ ...pictures(), 'model.py': 'predict = list' });
  const set = [`models.0.path=${join(folder, 'model.py')}`, 'models.0.mean=0.5'];
  await expectRefusal(prepareIn(folder, undefined, set), /does its own preprocessing, so "mean" would do nothing/);
});

describe('registered code', () => {
  const TELLING = `open(__file__ + ".ran", "w")\n${WEIGHTED}`;

  test('a config file runs no code until it is registered', async () => {
    const folder = projectWith({ ...WEIGHTED_FILES, 'model.py': TELLING }, { ...TABLE, models: 'model.py:predict' });
    const code = codeSettings({ AEB_HOME: join(folder, 'home') });
    const attempt = () => {
      const engine = createEngine(engineIn(folder).store, { code });
      onTestFinished(() => engine.models.close());
      return prepareIn(folder, engine);
    };
    await expectRefusal(attempt(), /is not registered.*aeb register .*model\.py:predict.*AEB_CODE/);
    // Having been found does not register it.
    await registerFoundCode(code);
    await expectRefusal(attempt(), /is not registered/);
    expect(readdirSync(folder)).not.toContain('model.py.ran');

    await registerCode(join(folder, 'model.py'), code);
    expect((await attempt()).target.name).toBe('model');
    await unregisterCode(join(folder, 'model.py'), code);
    await expectRefusal(attempt(), /is not registered/);
  });

  test("a worker in the same home gets the command's variables but for secrets; another needs AEB_CODE", async () => {
    const folder = folderWith({ 'model.py': 'a', 'copy/model.py': 'a', 'other/model.py': 'b' });
    const code = codeSettings({ AEB_HOME: folder });
    Object.assign(process.env, { MODEL_VARIANT: 'small', MODEL_TOKEN: 'hush' });
    const reference = await referTo(await registerCode(join(folder, 'model.py'), code));
    for (const name of ['MODEL_VARIANT', 'MODEL_TOKEN']) delete process.env[name];
    await registerFoundCode(code);
    const files = readdirSync(code.folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.json'),
    );
    expect(files.map((name) => readFileSync(join(code.folder, name), 'utf8')).join()).not.toContain('hush');

    vi.resetModules();
    const worker = await import('../../models/registered-code.js');
    expect((await worker.launchOf(reference, code)).env.MODEL_VARIANT).toBe('small');
    const remote = (list: string[]) =>
      launchOf(
        reference,
        codeSettings({ AEB_HOME: join(folder, 'remote'), AEB_CODE: String(list.map((each) => join(folder, each))) }),
      );
    await expectRefusal(remote([]), /AEB_CODE/);
    await expectRefusal(remote(['copy/model.py:other']), /AEB_CODE/);
    await expectRefusal(remote(['other/model.py']), /other\/model\.py is not as it was/);
    expect((await remote(['other/model.py', 'copy/model.py'])).source).toBe(join(folder, 'copy/model.py:predict'));
  });
});
