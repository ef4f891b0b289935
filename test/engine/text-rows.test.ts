import { expect, test } from 'vitest';
import { figuresOf } from '../../core/samples/outcomes.js';
import { range } from '../../core/util/arrays.js';
import { domainNamed } from '../../domains/index.js';
import { measure } from '../../engine/jobs/measure.js';
import { encoderModel, reviewTable, sentimentModel } from '../support/text-models.js';
import { baselineOf, prepareWith, within } from './support.js';

test('of ten rows, the empty one is set aside with its line, and one with nothing to edit is scored and is no flip', async () => {
  const files = {
    ...sentimentModel(),
    ...within('encoder', encoderModel()),
    'a.tsv': `${reviewTable(7)}>>>>\t0\nsuperb\t1\n\t1\n`,
  };
  const config = { domain: 'text', data: 'a.tsv', search: { similarityModel: 'encoder' } };
  const { engine, prepared, target, said } = await prepareWith(files, config);
  expect(prepared.data).toMatchObject({ samples: 9, unreadable: 1 });
  expect(said).toContain('a.tsv, line 11 (its text is empty)');

  const baseline = await baselineOf(engine, target);
  expect(baseline.predictions).toEqual(baseline.labels);
  const order = {
    baselines: [await engine.store.putJson(baseline)],
    samples: range(9),
    seed: 0,
    minFidelity: 0,
    includeWrong: true,
  };
  const flipped = new Set<number>();
  for (const { name, parameters } of prepared.operators) {
    const step = { operator: name, parameters: Object.fromEntries(parameters.map((each) => [each.name, each.max])) };
    const [outcomes] = (await measure(engine, { ...order, recipe: { steps: [step] } })).outcomes;
    expect(figuresOf(outcomes, baseline).flips?.total).toBe(9);
    for (const [n, prediction] of outcomes.predictions.entries())
      if ((prediction ?? baseline.labels[n]) !== baseline.labels[n]) flipped.add(n);
  }
  expect([flipped.has(7), flipped.has(8)]).toEqual([false, true]);
});

test('the two texts of a pair are exported apart, and come back apart', () => {
  const { format } = domainNamed('text').show;
  const pair = ['A man,  "asleep".', 'He rests.'];
  const record = format.toRecord(pair);
  expect([record.columns, format.fromRecord(record)]).toEqual([
    { text: pair[0], text_pair: pair[1] },
    { sample: pair },
  ]);
});
