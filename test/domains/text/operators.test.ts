import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { randomRecipe } from '../../../core/search/variation/genome.js';
import { Random } from '../../../core/util/random.js';
import { loadWordOperators } from '../../../domains/text/change/custom.js';
import { changedWords, Gate, keepsFacts, wordAllowance } from '../../../domains/text/change/gate.js';
import { textOperators } from '../../../domains/text/change/index.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';
import { generatorModel } from '../../support/text-models.js';
import { inputOf, operatorsWith } from './support.js';

const REVIEW = 'the movie was superb and we all said so to our friends';
const RICH = "Although it is long, Anna's warm and funny movie isn't boring for 2 minutes, and they're proud of it.";
const TEXTS = [
  REVIEW,
  RICH,
  'Because it was wonderful and clever, Peter bought two tickets.',
  "it 's not a bad film , it does n't drag .",
  '>>>>',
  'good',
  'The actors quickly became unbelievably convincing',
  'Sadly, the café 😀 was “closed” on 3.5.2020?',
  '很好看的电影',
];
const typos = (share: number) => ({ operator: 'double-letter', parameters: { share, aim: 3, place: 0 } });

test('the gate gives 0 past the cap, or to a lost negation or number, and otherwise the cosine', async () => {
  const { rules, resources } = await operatorsWith();
  const cases: [string, string, number][] = [
    [REVIEW, REVIEW, 1],
    [REVIEW, REVIEW.replace('superb', 'clever'), 13 / 14],
    [REVIEW, REVIEW.replace('movie was superb', 'story was clever'), 12 / 14],
    [REVIEW, REVIEW.replace('the movie was superb', 'our story was clever'), 0],
    [REVIEW, REVIEW.replace('was', 'was not'), 0],
    [`${REVIEW} 2`, `${REVIEW} 3`, 0],
    ['superb', 'clever', 2 / 3],
  ];
  const changes = cases.map(([original, changed]) => ({ original: [original], changed: [changed] }));
  expect(await new Gate(rules, resources).judge(changes)).toMatchObject(
    cases.map((each) => ({ fidelity: expect.closeTo(each[2], 3) })),
  );
});

test('an exempt change is free of the cap, and loses twice the similarity', async () => {
  const { rules, resources } = await operatorsWith();
  const changed = [REVIEW.replace('movie was superb and', 'story was clever ,')];
  const gate = new Gate(rules, resources);
  expect(await gate.judge([{ original: [REVIEW], changed }])).toMatchObject([{ fidelity: 0 }]);
  expect(await gate.judge([{ original: [REVIEW], reference: changed, changed }])).toMatchObject([{ fidelity: 0.5714 }]);
});

test('any recipe keeps the cap, the negations and the numbers, and is the same alone as in a batch', async () => {
  const { operators } = await operatorsWith();
  const specs = operators.specs.filter(({ family }) => family !== 'names');
  await fc.assert(
    fc.asyncProperty(fc.nat(), async (seed) => {
      const { steps } = randomRecipe(specs, 5, new Random(seed));
      const inputs = TEXTS.map((text) => inputOf([text], seed));
      const changed = await operators.apply(inputs, steps);
      for (const [i, [text]] of changed.entries()) {
        expect(changedWords(TEXTS[i], text)).toBeLessThanOrEqual(wordAllowance(TEXTS[i], 0.2));
        expect([keepsFacts(TEXTS[i], text), text.isWellFormed()]).toEqual([true, true]);
      }
      expect((await operators.change([inputs[1]], steps))[0].sample).toEqual(changed[1]);
      expect(operators.describe(steps)).not.toMatch(/undefined|NaN/);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('every operator changes something, and so does each of its parameters', async () => {
  const { operators } = await operatorsWith();
  const inputs = TEXTS.map((text) => inputOf([text]));
  for (const { name, parameters } of operators.specs) {
    const highest = Object.fromEntries(parameters.map(({ name, max }) => [name, name === 'share' ? 30 : max]));
    const result = (values = {}) =>
      operators.apply(inputs, [{ operator: name, parameters: { ...highest, ...values } }]);
    expect(await result(), name).not.toEqual(inputs.map(({ sample }) => sample));
    for (const { name: key, min, max } of parameters) {
      expect(await result({ [key]: min }), `${name} ${key}`).not.toEqual(await result({ [key]: max }));
    }
  }
});

test('a text with nothing to edit comes back as the same object, so it costs no query', async () => {
  const { change, operators } = await operatorsWith();
  const sample = ['>>>>'];
  expect((await change(sample, [typos(100)])).sample).toBe(sample);
  expect(await operators.edits?.sites(sample, 0)).toEqual([]);
});

test('a closed premise stays byte for byte under every operator and every edit', async () => {
  const { operators, change } = await operatorsWith({ edit: 'second' });
  const pair = [RICH, TEXTS[2]];
  const results: string[][] = [];
  for (const spec of operators.specs)
    results.push((await change(pair, randomRecipe([spec], 1, new Random(1)).steps)).sample);
  const sites = (await operators.edits?.sites(pair, 0)) ?? [];
  const candidates = sites.flatMap(({ edits }) => edits.map((edit) => [edit]));
  const edited = (await operators.edits?.apply(pair, candidates)) ?? [];
  expect(edited.filter(({ sample }) => sample[1] !== pair[1]).length).toBe(candidates.length);
  expect(candidates.length).toBeGreaterThan(40);
  results.push(...edited.map(({ sample }) => sample), ...sites.flatMap(({ probe }) => (probe ? [probe] : [])));
  expect(new Set(results.map(([premise]) => premise))).toEqual(new Set([RICH]));
});

test('edits add up from the original until the cap refuses them', async () => {
  const { operators } = await operatorsWith();
  const sites = (await operators.edits?.sites([REVIEW], 0)) ?? [];
  const edits = sites.slice(0, 3).map(({ edits }) => edits[0]);
  const [two, three] = (await operators.edits?.apply([REVIEW], [edits.slice(0, 2), edits])) ?? [];
  expect(sites[0].probe).toEqual([REVIEW.replace(' superb', '')]);
  expect([changedWords(REVIEW, two.sample[0]), two.fidelity > 0.8, three.fidelity]).toEqual([2, true, 0]);
  expect(operators.edits?.describe([REVIEW], edits.slice(0, 1))).toBe(`Change "superb" to "${edits[0].value}"`);
});

test('a paraphrase is generated once, and is dropped where it strays, or loses a negation or a clause', async () => {
  const said = 'we all said so to our friends the story was superb and';
  const folder = folderWith(generatorModel(said));
  vi.stubEnv('AEB_CACHE', join(folder, 'cache'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { operators, rules, resources } = await operatorsWith({ paraphrase: [folder, folder] });
  const steps = [{ operator: 'paraphrase', parameters: {} }];
  const inputs = [REVIEW, 'the hotel in town was boring', `${REVIEW} not`, `${REVIEW} on a long monday`].map((text) =>
    inputOf([text]),
  );
  const expected = [[said], ...inputs.slice(1).map(({ sample }) => sample)];
  expect(await operators.change(inputs, steps)).toEqual(
    expected.map((sample, i) => ({ sample, fidelity: i === 0 ? 0.8571 : 1 })),
  );
  const open = vi.spyOn(resources, 'open');
  expect(await textOperators(rules, resources).apply(inputs, steps)).toEqual(expected);
  expect(open.mock.calls.map(([, name]) => name)).toEqual([rules.similarity.source]);
});

test('a paraphraser that is no such model, or lacks its prompt, is refused', async () => {
  await expectRefusal(operatorsWith({ paraphrase: folderWith({}) }), /encoder_model.onnx does not exist.*optimum-cli/);
  await expectRefusal(operatorsWith({ paraphrase: ['a', 'b'], paraphrasePrompts: 'x' }), /1 prompts for the 2 models/);
});

test("a user's word operator joins the others, and its faults name it", async () => {
  const load = (name: string, body: string) =>
    loadWordOperators(
      fileWith(
        'mine.mjs',
        `export const wordOperators = [{ name: '${name}', family: 'mine', action: 'slang for', alternatives: ${body} }];`,
      ),
    );
  const { rules, resources } = await operatorsWith();
  const apply = async (body: string) =>
    textOperators(rules, resources, await load('slang', body)).apply(
      [inputOf([REVIEW])],
      [{ ...typos(100), operator: 'slang' }],
    );
  expect(await apply("({ text }) => (text === 'movie' ? ['flick'] : [])")).toEqual([
    [REVIEW.replace('movie', 'flick')],
  ]);
  await expectRefusal(apply('() => 3'), /slang failed: alternatives must return a list/);
  await expectRefusal(load('synonym', '() => []'), /already taken/);
  await expectRefusal(load('slang', '3'), /wordOperators.0.alternatives: give a function/);
});
