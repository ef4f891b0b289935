import fc from 'fast-check';
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { html } from '../../report/html.js';

test('any text stays that text, in an element and in an attribute', () => {
  const text = fc.string({ unit: fc.constantFrom(...'<>&"\'/=; ab#', '</p>', '&amp;', '<!--'), minLength: 1 });
  fc.assert(
    fc.property(text, (name) => {
      const { document } = parseHTML(html`<p title="${name}">${[name, html`<i>${name}</i>`]}</p>`.text);
      expect(document.querySelectorAll('*')).toHaveLength(2);
      expect(document.querySelector('p')?.getAttribute('title')).toBe(name);
      expect(document.querySelector('p')?.textContent).toBe(name + name);
    }),
    { seed: 1 },
  );
});

test('absent values leave nothing, but zero is written', () => {
  expect(html`${null}${false}${undefined}${0}`.text).toBe('0');
});
