import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordReader, recordWriter } from '../../../collections/format/sample-records.js';
import { collect, expectRefusal, folderWith } from '../../support/scratch-files.js';

const format = {
  kind: 'records' as const,
  toRecord: (sample) => sample,
  fromRecord: (record) => (typeof record.columns.text === 'string' ? { sample: record } : { unreadable: 'no text' }),
};
const shared = { edges: [[0, 1]] };
const sampleOf = (text: string, more = {}) => ({
  columns: { text, label: 'own', sample_label: 1, sample_id: 2 },
  ...more,
});
const CLEAN = [sampleOf('café "a"\r\nb\u2028'), sampleOf('=1+1 ab12')];
const CHANGED = [sampleOf('cafe', { shared }), sampleOf('1+1', { shared })];
const challenge = { id: 'ab12', changed: 2 };
const collection = {
  domain: 'image',
  preprocessing: { view: { width: 8, height: 8 } },
  originals: [{ sourceIndex: 3 }, { sourceIndex: 7 }],
};

async function written(): Promise<string> {
  const folder = folderWith({});
  const writer = recordWriter(folder, format, null);
  const rows = (samples, more = {}) =>
    samples.map((sample, i) => ({ sample, label: i, source_index: [3, 7][i], prediction: 0, ...more }));
  await writer.originals(rows(CLEAN));
  await writer.changed(rows(CHANGED, { challenge: 'ab12', fidelity: 0.9, clean_prediction: 1 }), null);
  await writer.changed(rows(CLEAN, { challenge: 'other', fidelity: 1, clean_prediction: 1 }), null);
  await writer.finish();
  return folder;
}

async function readAfter(edit: (text: string) => string | Buffer) {
  const folder = await written();
  const path = join(folder, 'changed.jsonl');
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
  return collect((await recordReader(folder, collection, format)).changed(challenge));
}

test("samples come back as they were, with their own columns apart from the collection's and a shared part saved once", async () => {
  const folder = await written();
  const reader = await recordReader(folder, collection, format);
  expect(await reader.clean([1, 0])).toEqual(CLEAN.toReversed());
  const [{ places, samples }] = await collect(reader.changed(challenge));
  expect([places, samples]).toEqual([[0, 1], CHANGED]);
  expect(samples[0].shared).toBe(samples[1].shared);
  expect(readdirSync(join(folder, 'shared'))).toHaveLength(1);
  expect(JSON.parse(readFileSync(join(folder, 'changed.jsonl'), 'utf8').split('\n')[0])).toMatchObject({
    label: 0,
    sample_label: 'own',
    sample_id: 2,
  });
});

test.each<[string, (text: string) => string | Buffer]>([
  ['sorted', (text) => text.split('\n').reverse().join('\n')],
  ['saved on Windows', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a file that was %s reads the same', async (_, edit) => {
  expect(await readAfter(edit)).toEqual([{ places: [0, 1], samples: CHANGED }]);
});

test.each<[string, (text: string) => string, RegExp]>([
  ['a missing line', (text) => text.slice(text.indexOf('\n')), /lists 1 samples of challenge ab12, not 2/],
  ['a cut line', (text) => text.replace('}\n', '\n'), /Line 1 of .* is damaged/],
  ['an unknown sample', (text) => text.replace('"source_index":3', '"source_index":4'), /source_index 4/],
  ['a sample that its domain refuses', (text) => text.replace('"cafe"', '5'), /Line 1 .* unreadable \(no text\)/],
  ['a shared part outside the folder', (text) => text.replace('shared/', '../'), /leads outside/],
])('%s is refused', (_, edit, message) => expectRefusal(readAfter(edit), message));
