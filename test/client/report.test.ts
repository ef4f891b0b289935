import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse as parseCsv } from 'csv-parse/sync';
import { parseHTML } from 'linkedom';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { AebClient } from '../../client/client.js';
import type { RunResult } from '../../core/result/schema.js';
import { range } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { reportPage } from '../../report/page/index.js';
import { reportContent } from '../../report/read-content.js';
import { useBrowser } from '../support/browser.js';
import { CLASS_NAMES, MODEL_NAME, markupConfig } from '../support/markup-names.js';
import { asFlags, DEMO, QUICK, useHome } from '../support/stack.js';

const { folder, env, aeb, json } = useHome();
const openPage = useBrowser();
const client = new AebClient({ env });
afterAll(() => client.close());

let result: RunResult;
let files: { html: string; markdown: string };

const documentOf = (path: string) => parseHTML(readFileSync(path, 'utf8')).document;
const NOT_A_FIGURE = /NaN|undefined|Infinity|\[object/;
const withoutPictures = (page: string): string => page.replace(/data:[^"]*/g, '');

beforeAll(async () => {
  const config = markupConfig(folder, 'race', {
    harden: { rounds: 1, epochsPerRound: 0.1, controls: ['static'] },
    evaluation: { samples: 10, attackSamples: 4, attackQueries: 10 },
  });
  result = await json(['start-run', config, '--id', 'race', '--set', 'search.control=true']);
  files = await json(['report', 'race']);
});

test('the report of a race opens with the verdict, has every part, and loads nothing', async (context) => {
  const { page, problems, requests } = await openPage(context, { javaScriptEnabled: false });
  await page.goto(pathToFileURL(files.html).href);
  expect(await page.locator('.verdict p').allTextContents()).toEqual(result.verdict.summary);
  expect(await page.locator('h2').allTextContents()).toEqual([
    'Where it starts to fail',
    'Who is hit',
    'What breaks it',
    'Which classes turn into which',
    'The search',
    'The arms race',
    'Hardened against the controls',
    'The conditions',
    'Cost',
    'To repeat it',
  ]);
  expect(await page.locator('.challenge .big').allTextContents()).toEqual(
    result.challenges.map(({ flipRate }) => percent(flipRate)),
  );
  expect(await page.locator('section:not(#curves) svg.plot').count()).toBe(5);
  expect(await page.locator('#race .matrix td').allTextContents()).toEqual(
    result.matrix?.flipRates.flat().map(percent),
  );
  expect(result.matrix?.flipRates.map(([first]) => first)).toEqual([
    result.challenges[0].flipRate,
    result.rounds[0].training?.after?.flips?.value,
  ]);
  expect(withoutPictures(await page.content())).not.toMatch(NOT_A_FIGURE);
  expect(requests.filter((url) => !url.startsWith('data:'))).toEqual([page.url()]);
  expect(problems).toEqual([]);
});

test('markup in class and file names is shown as text', async (context) => {
  const { page, problems } = await openPage(context);
  await page.goto(pathToFileURL(files.html).href);
  expect(await page.locator('h1').textContent()).toBe(MODEL_NAME);
  expect(CLASS_NAMES).toContain(await page.locator('.example b').first().textContent());
  expect(await page.locator('.injected, script').count()).toBe(0);
  expect(problems).toEqual([]);
});

test('it fits a phone, follows the dark scheme, and prints light', async (context) => {
  const { page } = await openPage(context, { viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
  await page.goto(pathToFileURL(files.html).href);
  const inkBrightness = () => page.evaluate(() => Number(getComputedStyle(document.body).color.match(/\d+/)?.[0]));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.evaluate(() => [...new Set([...document.images].map((image) => image.naturalWidth))])).toEqual([
    28,
  ]);
  expect(await inkBrightness()).toBeGreaterThan(200);
  await page.emulateMedia({ media: 'print' });
  expect(await inkBrightness()).toBeLessThan(60);
});

test('each example is a scored held-out flip, with its own label and prediction', async () => {
  const out = join(folder, 'collection');
  await json(['export', 'race', '--out', out]);
  const rows = parseCsv<Record<string, string>>(readFileSync(join(out, 'metadata.csv')), { columns: true });
  const flips = rows
    .filter(({ label, clean_prediction, prediction }) => clean_prediction === label && prediction !== label)
    .map((row) => [
      `data:image/png;base64,${readFileSync(join(out, row.file_name)).toString('base64')}`,
      CLASS_NAMES[Number(row.label)],
      `✗ ${CLASS_NAMES[Number(row.prediction)]}`,
    ]);
  const examples = [...documentOf(files.html).querySelectorAll('#challenges .example')];
  expect(examples.length).toBeGreaterThan(3);
  for (const example of examples) {
    const names = [...example.querySelectorAll('b')].map(({ textContent }) => textContent);
    expect(flips).toContainEqual([example.querySelectorAll('img')[1].getAttribute('src'), ...names]);
  }
});

test('the config in the report is that of the run, and the same run gives the same file', async () => {
  expect(parseYaml(documentOf(files.html).querySelector('#repeat pre')?.textContent ?? '')).toEqual(result.config);
  const again = await json(['report', 'race', '--out', 'new/folder/again.html']);
  expect(again.markdown).toBe(join(folder, 'new/folder/again.md'));
  expect(readFileSync(again.html, 'utf8')).toBe(readFileSync(files.html, 'utf8'));
});

test("a report replaces its own files, and never a user's", async () => {
  writeFileSync(join(folder, 'README.md'), '# Mine');
  expect((await aeb(['report', 'race', '--out', 'README.html'])).code).toBe(2);
  expect([readFileSync(join(folder, 'README.md'), 'utf8'), existsSync(join(folder, 'README.html'))]).toEqual([
    '# Mine',
    false,
  ]);
  expect(await json(['report', 'race', '--out', files.html])).toMatchObject(files);
});

test('the Markdown summary has the figures, and no name becomes markup or splits a table', async () => {
  const { stdout } = await aeb(['report', 'race', '--markdown']);
  expect(stdout).toBe(readFileSync(files.markdown, 'utf8'));
  expect(stdout).toContain(percent(result.challenges[0].flipRate));
  expect(stdout).toContain(result.digest);
  expect(stdout).toContain('onerror=alert(1)');
  expect(stdout).not.toMatch(/<|(?<!\\)[*[]/);
  const tables = stdout.split('\n\n').filter((block) => block.startsWith('|'));
  expect(tables).toHaveLength(5);
  for (const table of tables)
    expect(new Set(table.split('\n').map((row) => row.split(/(?<!\\)\|/).length)).size).toBe(1);
});

test('with a thousand classes the matrix keeps to the commonest confusions', async () => {
  const content = await reportContent(
    (await client.backend.services()).db,
    await client.backend.engine(),
    await client.run('race').modelRun(),
  );
  const [baseline] = content.record.originals;
  baseline.target.classNames = range(1000).map((i) => `class ${i}`);
  baseline.labels = baseline.predictions = baseline.labels.map((_, sample) => sample % 1000);
  const { document } = parseHTML(reportPage(content));
  expect(document.querySelectorAll('#classes tbody tr')).toHaveLength(10);
  expect(document.querySelector('#classes')?.textContent).toContain('Only the classes of the commonest');
});

test('several targets each get their figures and their classes', async () => {
  const config = markupConfig(folder, 'two', { models: ['one', 'other'].map((name) => ({ path: DEMO.model, name })) });
  await json(['start-run', config, '--id', 'two']);
  const document = documentOf((await json(['report', 'two'])).html);
  expect(document.querySelector('.challenge .small')?.textContent).toMatch(/one: \d+ of \d+.*other: \d+ of \d+/);
  expect(document.querySelectorAll('#classes .matrix')).toHaveLength(2);
  expect(document.querySelector('#race, #evaluation')).toBeNull();
});

test('a run that found nothing, and one that was cancelled at once, still have a report', async () => {
  const start = ['start-run', '--model', DEMO.model, '--data', DEMO.test];
  await json([...start, '--id', 'none', ...asFlags([...QUICK, 'search.minFidelity=1', 'search.exclude=geometry'])]);
  await json([...start, '--id', 'early', '--detach']);
  await json(['cancel', 'early']);
  for (const [id, words] of [
    ['none', 'its worst case is not measured'],
    ['early', 'This run was cancelled'],
  ]) {
    const written = await json(['report', id]);
    for (const text of [written.html, written.markdown].map((path) => readFileSync(path, 'utf8'))) {
      expect(text).toContain(words);
      expect(text).not.toMatch(NOT_A_FIGURE);
    }
  }
});

test('a wrong id or --out is a mistake that names its fix', async () => {
  writeFileSync(join(folder, 'file'), '');
  for (const [args, words] of [
    [['nothing'], 'aeb list'],
    [['race', '--out', 'summary.md'], 'neither an .html file nor a folder'],
    [['race', '--out', 'file/report.html'], 'Pass another --out'],
  ] as const) {
    expect(await aeb(['report', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  }
});

test('a rejected challenge takes its figures with it, and the verdict says when all were rejected', async () => {
  const before: RunResult = await json(['result', 'race']);
  const [first, ...others] = before.challenges;
  await json(['review', 'race', '--reject', first.id]);
  const after: RunResult = await json(['result', 'race']);
  expect(before.rounds[0].training.after).not.toBeNull();
  expect(after.rounds[0]).toMatchObject({ challenges: others, training: { after: null } });
  expect(after.matrix.flipRates.map(([rate]) => rate)).toEqual([null, null]);
  for (const { worstCase, evaluation } of after.models)
    expect([worstCase.recipe, evaluation.fresh.recipe]).not.toContainEqual(first.recipe);

  expect(others.length).toBeGreaterThan(0);
  await json(['review', 'race', ...others.flatMap(({ id }) => ['--reject', id])]);
  const { verdict } = await json(['result', 'race']);
  expect(verdict.summary.join(' ')).toContain('rejected in review');
});
