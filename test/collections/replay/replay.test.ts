import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'csv-parse/sync';
import { eq } from 'drizzle-orm';
import { DOMParser } from 'linkedom';
import sharp from 'sharp';
import { beforeAll, describe, expect, test } from 'vitest';
import { AebClient } from '../../../client/client.js';
import { compareModels, replay } from '../../../client/replay.js';
import { describeReplay } from '../../../collections/summary/terminal.js';
import type { RunResult } from '../../../core/result/schema.js';
import { range } from '../../../core/util/arrays.js';
import { differenceWithInterval, hundredths, percentWithInterval } from '../../../core/util/format.js';
import { candidates } from '../../../db/schema.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { asFlags, DEMO, repoPath, useHome } from '../../support/stack.js';
import { writeLinearModel } from '../linear-model.js';

const { folder, env, aeb, json, start } = useHome();
const collection = join(folder, 'collection');
const SETTINGS = [
  'search.population=16',
  'search.minFidelity=0.6',
  'search.finalists=3',
  'search.finalistSamples=60',
  'search.confirmSamples=200',
];
const run = (id, ...settings) =>
  json(['start-run', '--id', id, '--model', DEMO.model, '--data', DEMO.test, ...asFlags([...SETTINGS, ...settings])]);
const linear = (name, options?) => writeLinearModel(join(folder, `${name}.onnx`), options);
const flipRates = ({ challenges }) => challenges.map(({ id, flipRate }) => [id, flipRate]);
const rowsOf = (from) => parse(readFileSync(join(from, 'metadata.csv')), { columns: true });
let result: RunResult;

/** A copy of the collection in which `edit` has rewritten one file. */
function edited(file: string, edit: (text: string) => string | Buffer) {
  const copy = mkdtempSync(join(folder, 'copy é-'));
  cpSync(collection, copy, { recursive: true });
  writeFileSync(join(copy, file), edit(readFileSync(join(copy, file), 'utf8')));
  return copy;
}

/** The collection's originals as class folders. */
function byClass(copies = 1) {
  const data = join(folder, `by class ${copies}`);
  for (const { file, label, sourceIndex } of JSON.parse(readFileSync(join(collection, 'collection.json'), 'utf8'))
    .originals) {
    for (const copy of range(copies))
      cpSync(join(collection, file), join(data, String(label), `${copy}-${sourceIndex}.png`));
  }
  return data;
}

beforeAll(async () => {
  result = await run('first', 'search.generations=3');
  await json(['export', 'first', '--out', collection]);
});

describe('export', () => {
  test('the metadata has a row for each valid change, and gives the flip rates of the run', () => {
    const rows = rowsOf(collection);
    expect(Object.keys(rows[0]).join()).toBe(
      'file_name,label,challenge,source_index,fidelity,clean_prediction,prediction',
    );
    expect(result.challenges[0].flipRate).toBeGreaterThan(0);
    for (const { id, targets } of result.challenges) {
      const own = rows.filter(({ challenge }) => challenge === id);
      expect(own).toHaveLength(targets[0].valid.count);
      expect(own.filter((row) => row.clean_prediction === row.label && row.prediction !== row.label)).toHaveLength(
        targets[0].flips.count,
      );
    }
    expect(rows.filter((row) => row.fidelity < 0.6 || !existsSync(join(collection, row.file_name)))).toEqual([]);
  });

  test('it never writes into a folder that holds something', async () => {
    expect(await aeb(['export', 'first', '--out', collection])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/not empty/),
    });
  });

  test('the result fits its published schema', () => {
    const validate = new Ajv({ strict: false }).compile(
      JSON.parse(readFileSync(repoPath('schemas/result.schema.json'), 'utf8')),
    );
    expect(validate(result) || validate.errors).toBe(true);
    expect(validate({ ...result, challenges: [{}] })).toBe(false);
  });
});

describe('replay', () => {
  test("the run's model gets the run's flip rates, with no service and nothing left on disk", async () => {
    const empty = mkdtempSync(join(folder, 'empty-'));
    const replayed = await json(['replay', collection, '--model', DEMO.model], {
      TMPDIR: empty,
      AEB_HOME: join(empty, 'home'),
    });
    expect(flipRates(replayed)).toEqual(flipRates(result));
    expect(replayed.clean).toEqual(result.challenges[0].targets[0].cleanAccuracy);
    expect(readdirSync(empty)).toEqual([]);
  });

  test('Ctrl-C leaves nothing either', async () => {
    const empty = mkdtempSync(join(folder, 'empty-'));
    const { child, ended } = start(['replay', collection, '--model', DEMO.model, '--data', DEMO.train], {
      TMPDIR: empty,
    });
    await expect.poll(() => readdirSync(empty, { recursive: true }).length, { timeout: 60_000 }).toBeGreaterThan(1);
    child.kill('SIGINT');
    expect((await ended).code).toBe(130);
    expect(readdirSync(empty)).toEqual([]);
  });

  test('the preprocessing adapts to another input name, layout, type, size and fixed batch', async () => {
    const models = [
      linear('plain'),
      linear('fixed', { batch: 7, channels: 3 }),
      linear('bytes', { bytes: true }),
      linear('large', { side: 56 }),
    ];
    const [plain, fixed, bytes, large] = (await compareModels({ collection, models })).models;
    expect(plain.cleanAccuracy).toBeGreaterThan(0.6);
    expect(fixed.challenges).toEqual(plain.challenges);
    expect(bytes.challenges).toEqual(plain.challenges);
    expect(large.model.preprocessing).toMatch(/56x56/);
    expect(Math.abs(large.cleanAccuracy - plain.cleanAccuracy)).toBeLessThan(0.08);
  });

  test('other preprocessing is stated or detected, and other class orders are stated', async () => {
    const plain = await replay({ collection, model: linear('plain') });
    const model = linear('centred', { mean: 0.5 });
    const inherited = await replay({ collection, model, set: ['data.minAccuracy=0'] });
    expect(inherited.cleanAccuracy).toBeLessThan(0.4);
    expect((await replay({ collection, model, set: ['mean=0.5'] })).challenges).toEqual(plain.challenges);
    expect((await replay({ collection, model, detect: true })).cleanAccuracy).toBeGreaterThan(
      inherited.cleanAccuracy + 0.1,
    );
    const order = range(10).reverse();
    const reversed = await replay({
      collection,
      model: linear('reversed', { order }),
      set: [`labels=${JSON.stringify(result.models[0].classNames.toReversed())}`],
    });
    expect(reversed.challenges).toEqual(plain.challenges);
  });

  test('on other data the recipes are applied under the same gate', async () => {
    const { originals } = JSON.parse(readFileSync(join(collection, 'collection.json'), 'utf8'));
    const data = byClass();
    const replayed = await replay({ collection, model: DEMO.model, data });
    expect(replayed.samples).toMatchObject({ source: 'recipes', count: originals.length });
    expect(flipRates(replayed)).toEqual(flipRates(result));
    // A recipe of geometry alone has a fidelity of 1, so each is replaced by one that no image survives unchanged.
    const noise = { steps: [{ operator: 'gaussian_noise', parameters: { sigma: 20 } }] };
    const strict = edited('collection.json', (text) =>
      JSON.stringify(JSON.parse(text, (key, value) => ({ minFidelity: 1, recipe: noise })[key] ?? value)),
    );
    await expectRefusal(
      replay({ collection: strict, model: DEMO.model, data, maxFlipRate: 0.5 }),
      /nothing to gate on/,
    );
  });

  test('each recipe has its own gate, and in a collection of version 1 one gate holds for all', async () => {
    const steps = (operator, parameters) => ({ steps: [{ operator, parameters }] });
    const noise = steps('gaussian_noise', { sigma: 20 });
    const data = byClass();
    const outcomes = async (formatVersion, gates) => {
      const copy = edited('collection.json', (text) => {
        const { challenges, ...rest } = JSON.parse(text);
        // The second angle lies in a widened range.
        const recipes = [noise, steps('rotate', { angle: 170 })];
        const own = recipes.map((recipe, i) => ({ ...challenges[i], recipe, minFidelity: gates[i] }));
        return JSON.stringify({ ...rest, formatVersion, minFidelity: 0.95, challenges: own });
      });
      const { challenges, checks } = await replay({ collection: copy, model: DEMO.model, data, maxFlipRate: 1 });
      return [challenges[0].validShare === 1, challenges[0].measured, checks[0].outcome];
    };
    expect(await outcomes(2, [null, 0.95])).toEqual([true, true, 'pass']);
    expect(await outcomes(1, [])).toEqual([false, false, 'inconclusive']);
  });

  test('copies count as one sample', async () => {
    const [once, thrice] = [
      await replay({ collection, model: linear('plain'), data: byClass() }),
      await replay({ collection, model: linear('plain'), data: byClass(3) }),
    ];
    expect(thrice.samples.count).toBe(3 * once.samples.count);
    expect(thrice.clean.low).toBeCloseTo(once.clean.low, 9);
    expect(thrice.challenges[0].flips.high).toBeCloseTo(once.challenges[0].flips.high, 9);
  });

  test('a model of another task, or one that guesses, is a mistake and never a pass', async () => {
    const gated = (model, set = []) => replay({ collection, model, set, maxFlipRate: 1 });
    await expectRefusal(gated(linear('three', { order: range(3) })), /has 3 classes, and the collection has 10/);
    const constant = linear('constant', { order: range(10).fill(0) });
    await expectRefusal(gated(constant), /near chance.*--detect/);
    const allOnes = edited('collection.json', (text) =>
      text.replace(/("key": \d+,\s+"label": )\d+/g, (_, key) => `${key}1`),
    );
    await expectRefusal(
      replay({ collection: allOnes, model: constant, set: ['data.minAccuracy=0'], maxFlipRate: 1 }),
      /no clean sample right/,
    );
    await expectRefusal(gated(DEMO.model, ['men=1']), /Did you mean "mean"/);
  });

  test('metadata that a spreadsheet has sorted and saved reads alike', async () => {
    const copy = edited('metadata.csv', (text) => {
      const [header, ...rows] = text
        .trim()
        .split('\n')
        .map((line) => line.split(','));
      const saved = rows.reverse().map((cells) => cells.with(2, '1,2E+07').with(4, cells[4].replace('.', ',')));
      return `\ufeff${[header, ...saved].map((cells) => cells.join(';')).join('\r\n')}\r\n;;;;;;\r\n`;
    });
    expect(flipRates(await replay({ collection: copy, model: DEMO.model }))).toEqual(flipRates(result));
  });

  test('a damaged collection is refused, and no path leads out of its folder', async () => {
    const refused = (copy, message) => expectRefusal(replay({ collection: copy, model: DEMO.model }), message);
    const [{ file_name: first }] = rowsOf(collection);
    await refused(
      edited('metadata.csv', (text) => text.replace(/[^\n]+\n$/, '')),
      /lists \d+ samples of challenge/,
    );
    await refused(
      edited('collection.json', (text) => text.replace('"width": 28', '"width": -1')),
      /damaged at "preprocessing.view.width"/,
    );
    await refused(
      edited('metadata.csv', (text) => text.replace(first, `../collection/${first}`)),
      /leads outside/,
    );
    await refused(
      edited('metadata.csv', (text) => text.replace(first, join(collection, first))),
      /leads outside/,
    );
    const copy = edited(first, () => 'no picture');
    await refused(copy, /is unreadable/);
    rmSync(join(copy, first));
    await refused(copy, /lacks the file/);
    symlinkSync(join(collection, first), join(copy, first));
    await refused(copy, /leads outside/);
  });

  test('the saved pixels are what is scored', async () => {
    const copy = edited('metadata.csv', (text) => text);
    const [{ id }] = result.challenges;
    for (const { file_name, source_index } of rowsOf(copy).filter(({ challenge }) => challenge === id)) {
      await sharp(join(copy, 'originals', `${source_index}.png`)).toFile(join(copy, file_name));
    }
    expect((await replay({ collection: copy, model: DEMO.model })).challenges[0].flipRate).toBe(0);
  });
});

describe('the gate', () => {
  test('the limit is held against the worst challenge, with exit codes and a JUnit report', async () => {
    const worst = Math.max(...result.challenges.map(({ flipRate }) => flipRate));
    const named = edited('collection.json', (text) => JSON.stringify({ ...JSON.parse(text), name: '<b>"R&D"\u0001' }));
    const gate = async (limit, model = DEMO.model) => {
      const { code } = await aeb([
        'replay',
        named,
        '--model',
        model,
        '--max-flip-rate',
        String(limit),
        '--junit',
        'ci/junit.xml',
      ]);
      const text = readFileSync(join(folder, 'ci/junit.xml'), 'utf8');
      const report = new DOMParser().parseFromString(text, 'text/xml');
      return { code, text, counts: ['testcase', 'failure', 'error'].map((tag) => report.querySelectorAll(tag).length) };
    };
    const tests = result.challenges.length + 1;
    const intervals = result.challenges.map(({ interval }) => interval);
    const passed = await gate(1);
    expect(passed).toMatchObject({ code: 0, counts: [tests, 0, 0] });
    expect(passed.text).toContain('name="aeb replay &#60;b&#62;&#34;R&#38;D&#34; "');
    expect(passed.text).toMatch(/with [\d.]+% of the changes valid/);
    const atTheLimit = await gate(worst);
    expect([atTheLimit.code, atTheLimit.text]).toEqual([1, expect.stringContaining('<failure message="Inconclusive.')]);
    const under = await gate(Math.max(...intervals.map(([low]) => low)) - 1e-6);
    expect([under.code, under.text]).toEqual([1, expect.stringContaining('over the limit')]);
    expect(await gate(worst, 'missing.onnx')).toMatchObject({ code: 2, counts: [1, 0, 1] });
    expect((await gate(25)).code).toBe(2);
  });

  test('no report takes the place of a model', async () => {
    const model = linear('kept');
    const before = readFileSync(model);
    for (const flag of ['--junit', '--markdown']) {
      expect((await aeb(['replay', collection, '--model', model, flag, model])).code).toBe(2);
    }
    expect(readFileSync(model).equals(before)).toBe(true);
  });

  test("a baseline's figures are printed, in JUnit and Markdown too, and a limit on the loss has three outcomes", async () => {
    const model = linear('plain');
    const flags = ['--baseline', DEMO.model, '--max-drop', '2%', '--junit', 'drop.xml', '--markdown', 'drop.md'];
    const { code, stdout } = await aeb(['replay', collection, '--model', model, ...flags]);
    const { outcome, baseline, clean } = await replay({ collection, model, baseline: DEMO.model, maxDrop: 0.02 });
    const [onClean] = baseline.differences;
    expect([code, outcome, onClean.model, onClean.baseline]).toEqual([
      1,
      'fail',
      clean,
      result.challenges[0].targets[0].cleanAccuracy,
    ]);
    for (const text of [stdout, ...['drop.xml', 'drop.md'].map((name) => readFileSync(join(folder, name), 'utf8'))]) {
      for (const { baseline: before, difference, smallestLoss } of baseline.differences) {
        for (const figure of [
          percentWithInterval(before),
          differenceWithInterval(difference),
          hundredths(smallestLoss),
        ])
          expect(text).toContain(figure);
      }
    }
    const same = (maxDrop) => replay({ collection, model, baseline: model, maxDrop });
    expect([(await same(0.1)).outcome, (await same(0.001)).outcome]).toEqual(['pass', 'inconclusive']);
    await expectRefusal(replay({ collection, model, maxDrop: 0.1 }), /--baseline/);
  });

  test('a baseline is a model or an earlier replay, and only a worse model fails', async () => {
    const earlier = join(folder, 'last night');
    writeFileSync(earlier, JSON.stringify(await replay({ collection, model: DEMO.model })));
    const model = linear('plain');
    const byModel = await replay({ collection, model, baseline: DEMO.model });
    expect(byModel).toMatchObject({ passed: false, baseline: { paired: true } });
    expect(byModel.checks[0]).toMatchObject({ challenge: null, passed: false });
    expect((await replay({ collection, model, baseline: earlier })).checks).toEqual(byModel.checks);
    const centred = await replay({
      collection,
      model: linear('centred', { mean: 0.5 }),
      set: ['mean=0.5'],
      baseline: DEMO.model,
    });
    expect(centred.checks).toEqual(byModel.checks);
    expect((await replay({ collection, model: DEMO.model, baseline: earlier })).passed).toBe(true);
    expect(await replay({ collection, model, baseline: earlier, data: DEMO.test })).toMatchObject({
      passed: false,
      baseline: { paired: false },
    });
    await expectRefusal(
      replay({ collection, model, baseline: join(collection, 'collection.json') }),
      /not the whole output/,
    );
  });
});

describe('without labels', () => {
  const data = join(collection, 'originals');
  const constant = () => linear('constant', { order: range(10).fill(0) });

  test('each model is judged against its own clean predictions, and the baseline gives agreement', async () => {
    const model = linear('plain');
    const [{ challenges, baseline, cleanAccuracy, predictions, outcome }, earlier] = [
      await replay({ collection, model, data, baseline: DEMO.model }),
      await replay({ collection, model: DEMO.model, data }),
    ];
    expect([cleanAccuracy, challenges[0].flips.total, outcome]).toEqual([
      null,
      predictions.length,
      expect.not.stringMatching('pass'),
    ]);
    expect(baseline.differences[0].model.count).toBe(
      predictions.filter((each, i) => each === earlier.predictions[i]).length,
    );
    const [{ id }] = result.challenges;
    const changed = rowsOf(collection).filter((row) => row.challenge === id && row.prediction !== row.clean_prediction);
    expect(earlier.challenges[0].flips.count).toBe(changed.length);
    await expectRefusal(
      replay({ collection, model: constant(), data, maxFlipRate: 1, set: ['data.minAccuracy=0'] }),
      /same answer/,
    );
  });

  test("a run's export says so, and replays to the run's flip rates", async () => {
    const { mean, std } = result.models[0].preprocessing.encoding;
    const unlabelled = await json([
      'start-run',
      '--id',
      'bare',
      '--model',
      DEMO.model,
      '--data',
      data,
      ...asFlags([
        ...SETTINGS,
        'search.generations=1',
        'data.splitSeed=1',
        `models.0.mean=${mean}`,
        `models.0.std=${std}`,
      ]),
    ]);
    const { folder: bare } = await json(['export', 'bare', '--out', 'bare']);
    const replayed = await replay({ collection: bare, model: DEMO.model, baseline: DEMO.model });
    expect(flipRates(replayed)).toEqual(flipRates(unlabelled));
    expect(replayed).toMatchObject({ clean: null, samples: { unlabelled: true } });
    expect(describeReplay(replayed)).toMatch(/no labels/);
    expect(describeReplay(replayed)).not.toMatch(/accuracy/i);
    await expectRefusal(replay({ collection: bare, model: constant(), maxFlipRate: 1 }), /same answer/);
    expect((await replay({ collection: bare, model: DEMO.model, data: byClass() })).clean).toEqual(
      result.challenges[0].targets[0].cleanAccuracy,
    );
  });
});

describe('beside other runs and models', () => {
  test('a run starts from an earlier collection, and compares with its run', async () => {
    const second = await run(
      'second',
      'seed=1',
      'search.generations=1',
      `search.startFrom=${collection}`,
      `search.novelAgainst=${collection}`,
      'search.weights.novelty=0.2',
    );
    const client = new AebClient({ env });
    const { db } = await client.backend.services();
    const tried = await db
      .select()
      .from(candidates)
      .where(eq(candidates.runId, 'second'))
      .finally(() => client.close());
    // The search fits an inherited recipe's strength to its own gate.
    const operatorsOf = ({ recipe }) => recipe.steps.map(({ operator }) => operator).join();
    const inherited = tried.filter(({ origin }) => origin === 'inherited');
    expect(inherited.map(operatorsOf).sort()).toEqual(result.challenges.map(operatorsOf).sort());

    const { runs, warnings } = await json(['compare', 'first', 'second']);
    expect(runs.map(({ firstChallenge }) => firstChallenge.flipRate.low)).toEqual(
      [result, second].map(({ challenges }) => challenges[0].interval[0]),
    );
    expect(warnings).toEqual([]);
    expect((await aeb(['compare', 'first', 'second'])).stdout).toMatch(
      /first challenge flips +[\d.]+% \(.*\) +[\d.]+% \(/,
    );
    expect((await aeb(['compare', 'first'])).code).toBe(2);
  });

  test('models compare with paired intervals', async () => {
    const { stdout } = await aeb(['compare', collection, '--model', DEMO.model, '--model', linear('plain')]);
    expect(stdout).toMatch(/plain less model/);
    expect(stdout).toMatch(/clean accuracy .* -[\d.]+ \(-[\d.]+ to -[\d.]+\)/);
  });
});
