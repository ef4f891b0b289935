import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { showTexts } from '../../core/samples/shown.js';
import { exampleGrid } from '../../report/page/parts.js';

test('a written example marks its changed words, and its markup stays text', () => {
  const [clean, changed] = showTexts([{ name: '<i>review</i>', before: 'a <b>good</b> film', after: 'a <img> film' }]);
  const example = { clean, changed, label: '"><u>', prediction: 'bad', flipped: true, fidelity: 0.9, target: null };
  const { document } = parseHTML(`<html><body>${exampleGrid([example]).text}</body></html>`);
  expect([...document.querySelectorAll('mark')].map(({ textContent }) => textContent)).toEqual([
    '<b>good</b>',
    '<img>',
  ]);
  expect(document.querySelector('.fields').textContent).toBe('<i>review</i>: a <b>good</b> film');
  expect(document.querySelectorAll('i, u, img')).toHaveLength(0);
});
