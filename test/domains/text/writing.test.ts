import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { textOperators } from '../../../domains/text/change/index.js';
import { writingRules } from '../../../domains/text/writing.js';
import { changeAgain } from '../../../engine/jobs/per-sample.js';
import { engineIn, within } from '../../engine/support.js';
import { chatServer, completion, isGreeting } from '../../support/chat-server.js';
import { fileWith, folderWith } from '../../support/scratch-files.js';
import { encoderModel, entailmentModel, maskedModel } from '../../support/text-models.js';
import { inputOf } from './support.js';

const EVERY_WORD = { share: 100, aim: 2, place: 0 };

async function writing(named = {}, more = {}, target = 'target') {
  const folder = folderWith({
    ...within('encoder', encoderModel()),
    ...within('masked', maskedModel(['exciting', 'tedious', 'table', 'dull'])),
    ...within('guard', entailmentModel('tedious')),
  });
  const { resources } = engineIn(folder);
  const paths = Object.entries({ similarityModel: 'encoder', ...named }).map(([key, name]) => [
    key,
    join(folder, name),
  ]);
  const config = {
    search: { ...Object.fromEntries(paths), maxChangedShare: 1, ...more },
    models: [{ path: join(folder, target) }],
  };
  const operators = textOperators(await writingRules(config, true, resources), resources);
  const change = async (sample, operator, parameters = {}) =>
    (await operators.change([inputOf([sample].flat())], [{ operator, parameters }]))[0];
  return { operators, change, text: async (...given) => (await change(...given)).sample[0] };
}

test('dialect, speech, scans, places and numbers change what they should, and nothing else', async () => {
  const { text, change } = await writing();
  expect(await text('The colour of the theater was realized.', 'dialect', EVERY_WORD)).toBe(
    'The color of the theatre was realised.',
  );
  expect(await text('We thank people for nothing.', 'informal', EVERY_WORD)).toBe('We thank ppl for nothing.');
  expect(await text('I know their whole story.', 'homophone', EVERY_WORD)).toBe('I know there hole story.');
  expect(await text('Well, it costs 3.50. Is it good?', 'transcript', { variant: 0 })).toBe(
    'well it costs 3.50 is it good?',
  );
  expect(await text('wonderful', 'line-break', EVERY_WORD)).toMatch(/^\w+- \w+$/);
  expect(await text('We flew from Paris to New York.', 'swap-places')).toMatch(
    /^We flew from (?!Paris)\w+ to New York\.$/,
  );
  const numbers = await change('In 1994 it got 80 out of 100, and 2 stars.', 'swap-numbers');
  expect(numbers.sample[0]).toMatch(/^In 199[2356] it got 80 out of 100, and 2 stars\.$/);
  expect(numbers.fidelity).toBeGreaterThan(0.8);
  const { sample } = await change(['40 came in 1994.', 'Over 30 came in 1994.'], 'swap-numbers');
  expect(sample.join('|')).toMatch(/^40 came in (199[2356])\.\|Over 30 came in \1\.$/);
});

test('pasted text leaves the text whole and costs no fidelity, and at most two kinds come at once', async () => {
  const { operators } = await writing();
  const input = inputOf(['The movie was superb.']);
  const steps = ['emoji', 'markup', 'signature'].map((operator) => ({ operator, parameters: { variant: 0 } }));
  expect(await operators.change([input], steps)).toEqual([
    { sample: ['<p>The movie was superb.</p>\n\nSent from my iPhone'], fidelity: 1 },
  ]);
  expect(operators.describe(steps)).not.toContain('👀');
  const edits = (await operators.edits.sites(input.sample, 0))
    .filter(({ isLikely }) => isLikely)
    .map((site) => site.edits[0]);
  const judged = await operators.edits.apply(input.sample, [edits.slice(0, 2), edits.slice(0, 3)]);
  expect(judged.map(({ fidelity }) => fidelity)).toEqual([1, 0]);
});

test('a sentence is described by the steps that changed it', async () => {
  const { operators } = await writing();
  const steps = [
    { operator: 'dialect', parameters: EVERY_WORD },
    { operator: 'header', parameters: { variant: 0 } },
  ];
  const { description } = await changeAgain(operators, inputOf(['It was superb.']), { recipe: { steps } });
  expect(description).toBe('Paste "Hi all," before it');
});

test("a masked model's word has to be a near synonym, and to pass the guard", async () => {
  const { text } = await writing({ maskedModel: 'masked', guardModel: 'guard' });
  expect(await text('It was boring.', 'in-context', EVERY_WORD)).toBe('It was dull.');
});

test.each([
  [{ maskedModel: 'masked' }, 'target', /Name a search.guardModel too/],
  [{ guardModel: 'encoder' }, 'target', /has no class "entailment"/],
  [{ guardModel: 'guard', maskedModel: 'guard' }, 'target', /fills no masks/],
  [{ guardModel: 'guard' }, 'guard', /is under test, and cannot guard its own labels/],
])('a wrong further model is refused: %j', async (named, target, message) => {
  await expect(writing(named, {}, target)).rejects.toThrow(message);
});

test('a writer is asked once for each text, and a reply that the guard refuses changes nothing', async () => {
  const server = await chatServer((body) => {
    if (isGreeting(body)) return completion('OK');
    const [{ content: system }, { content }] = body.messages;
    return completion(
      system.includes('formal')
        ? content.replace('evening', 'tedious evening')
        : `"${content.replace('all said', 'said')}"`,
    );
  });
  vi.stubEnv('AEB_AGENTS', fileWith('agents.yaml', JSON.stringify({ pen: { url: server.url, model: 'm' } })));
  vi.stubEnv('AEB_CACHE', folderWith({}));
  const { text } = await writing({ guardModel: 'guard' }, { writer: 'pen' });
  const given = 'The movie was superb and we all said so to our friends after the long evening.';
  const reworded = given.replace('all said', 'said');
  expect([
    await text(given, 'reword'),
    await text(given, 'reword'),
    await text(given, 'register', { variant: 0 }),
  ]).toEqual([reworded, reworded, given]);
  expect(server.seen.requests.filter((request) => !isGreeting(request.body ?? request))).toHaveLength(2);
});
