import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pageOf } from '../../client/preview/page.js';
import { sheetOf } from '../../client/preview/sheet.js';
import { junitOfError } from '../../collections/summary/junit.js';
import { markdownOfError } from '../../collections/summary/markdown.js';
import { writeOwn } from '../../system/output-files.js';
import { JUNIT, PAGE, SHEET, SUBSET, SUMMARY } from '../../system/output-kinds.js';
import { expectRefusal, fileWith, folderWith } from '../support/scratch-files.js';
import { DEMO, repoPath } from '../support/stack.js';

const drawing = { title: 'A <title> & more', lines: [], strips: [] };
const OUTPUTS = [
  [JUNIT, junitOfError('none')],
  [SUMMARY, markdownOfError('none')],
  [PAGE, await pageOf(drawing)],
  [SHEET, await sheetOf(drawing)],
  [
    SUBSET,
    `${JSON.stringify(JSON.parse(readFileSync(repoPath('test/fixtures/upgrades/002-v0.1.0/subset.json'), 'utf8')), null, 2)}\n`,
  ],
] as const;
const USERS = [
  readFileSync(DEMO.model),
  '# My model\n',
  '<!doctype html><p>Mine',
  '<?xml version="1.0"?>\n<testsuites name="pytest"/>',
  '{\n  "items": []\n}',
  `# My model\n\n${markdownOfError('pasted')}`,
  markdownOfError('none').replace('none', 'edited'),
];

test.each(OUTPUTS)(
  'an output replaces an earlier one of its kind and an empty file, and nothing else: %#',
  async (kind, content) => {
    for (const earlier of [content, '']) {
      const path = fileWith('out', earlier);
      await writeOwn(path, 'new', kind);
      expect(readFileSync(path, 'utf8')).toBe('new');
    }
    for (const other of [...USERS, ...OUTPUTS.flatMap(([each, text]) => (each === kind ? [] : [text]))]) {
      const path = fileWith('out', other);
      await expectRefusal(writeOwn(path, content, kind), /exists, and is not/);
      expect(readFileSync(path).equals(Buffer.from(other))).toBe(true);
    }
  },
);

test("a link to a user's file is refused too", async () => {
  const folder = folderWith({});
  writeFileSync(join(folder, 'mine'), 'mine');
  symlinkSync('mine', join(folder, 'link'));
  await expectRefusal(writeOwn(join(folder, 'link'), 'new', JUNIT), /exists/);
});

test("users' text in a summary makes no markup, link or mention", () => {
  const text = markdownOfError('<img src=x> [a](b) | *c* @team #12 https://a.example www.b.example');
  expect(text).not.toMatch(/<|(?<!\\)[*[|]|@team|#12 |https:\/\/|www\.b/);
  expect(text.replaceAll('\u2060', '')).toContain('@team');
});
