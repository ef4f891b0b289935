import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../engine/config-file.js';
import { expectRefusal, fileWith, folderWith } from '../support/scratch-files.js';

const LEAST = 'models: [net.onnx]\ndata: {test: photos}\n';
const fromFile = (text: string | Uint8Array, set: string[] = []) =>
  loadConfig({ config: fileWith('aeb.yaml', text), set });
const fromFlags = (...set: string[]) => loadConfig({ models: ['net.onnx'], data: 'photos', set });

describe('paths', () => {
  test('those in a file start at that file, and those in flags at the working folder', async () => {
    const config = fileWith(
      'runs/aeb.yaml',
      `models: {path: ..\\nets\\a.onnx, labels: names.txt}
data: {test: [100% real/a%20b, 2024, ~/photos, /abs], labels: [cat, a/b, 3, true], labelsFile: y.npy}
search: {startFrom: old}`,
    );
    const beside = (path: string): string => join(dirname(config), path);
    expect(await loadConfig({ config, set: ['data.train=more', 'data.labels.0=lion'] })).toMatchObject({
      models: [{ path: beside('../nets/a.onnx'), labels: beside('names.txt') }],
      data: {
        test: [beside('100% real/a%20b'), beside('2024'), join(homedir(), 'photos'), '/abs'],
        train: [resolve('more')],
        labels: ['lion', 'a/b', '3', 'true'],
        labelsFile: beside('y.npy'),
      },
      search: { startFrom: [beside('old')] },
    });
  });

  test('flags override the file, and --set overrides both', async () => {
    const config = fileWith('aeb.yaml', `${LEAST}seed: 1\nsearch: {population: 8, queries: 99}`);
    const set = ['seed=2', 'models[0].mean=[0.1, 0.2, 0.3]', 'models.1=/c.onnx', 'search.queries=', 'data.test.1=/e'];
    const loaded = await loadConfig({ config, models: ['/b.onnx'], data: '/d', set });
    expect(loaded).toMatchObject({
      seed: 2,
      models: [{ path: '/b.onnx', mean: [0.1, 0.2, 0.3] }, { path: '/c.onnx' }],
      data: { test: ['/d', '/e'] },
      search: { population: 8 },
    });
    expect(loaded.search.queries).toBeUndefined();
  });

  test('--set alone can give a whole config, and an object given as one is left as it was', async () => {
    const config = { data: { test: '/d', labels: ['a', 'b'] } };
    expect((await loadConfig({ config, set: ['models.0.path=/a.onnx', 'data.labels.0=c'] })).models).toEqual([
      { path: '/a.onnx' },
    ]);
    expect(config).toEqual({ data: { test: '/d', labels: ['a', 'b'] } });
  });
});

describe('conditions', () => {
  const narrowed = 'conditions.rotate.angle=[-5,5]';
  const rotate = { angle: [-5, 5] };

  test('--set names a preset, or a range', async () => {
    expect((await fromFlags('conditions=camera')).conditions).toBe('camera');
    expect((await fromFlags(narrowed)).conditions).toEqual({ rotate });
  });

  test('a range on top of a preset extends it', async () => {
    const extended = { extends: 'camera', rotate };
    expect((await fromFile(`${LEAST}conditions: camera`, [narrowed])).conditions).toEqual(extended);
    expect((await fromFlags('conditions=camera', narrowed)).conditions).toEqual(extended);
  });
});

test('--set states a limit', async () => {
  expect((await fromFlags('require.maxFlipRate=0.1')).require).toEqual({ maxFlipRate: 0.1 });
  expect((await fromFlags('require.eachClass.maxFlipRate=10%')).require).toEqual({ eachClass: { maxFlipRate: 0.1 } });
});

test('no-break spaces that spoil a config are named', () =>
  expectRefusal(fromFile(`seed:\u00a01\n${LEAST}`), /line 1.*no-break spaces/));

test('an unknown encoding is refused with the config', () =>
  expectRefusal(fromFlags('data.encoding=ansi'), /data.encoding is "ansi".*windows-1252/));

describe('as people write it', () => {
  const clean = 'name: Café\nmodels:\n  - path: /net.onnx\ndata:\n  test: /photos\nsearch:\n  exclude: [blur, noise]\n';
  test.each<[string, string | Uint8Array]>([
    ['Windows line ends and a byte-order mark', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['keys with no value', `${clean}  queries:\n  weights:\nseed:\n`],
    ['short forms', 'name: Café\nmodels: /net.onnx\ndata: /photos\nsearch:\n  exclude: blur, noise'],
    ['a merge key', clean.replace('  test: /photos', '  <<: {test: /photos}')],
    [
      'JSON with tabs',
      JSON.stringify(
        { name: 'Café', models: ['/net.onnx'], data: '/photos', search: { exclude: ['blur', 'noise'] } },
        null,
        '\t',
      ),
    ],
  ])('a file with %s reads like a clean one', async (_, text) => {
    expect(await fromFile(text)).toEqual(await fromFile(clean));
  });

  test.each([
    ['models.0.scale=1/255', `models.0.scale=${1 / 255}`],
    ['models.0.scale=1. / 127.5', `models.0.scale=${1 / 127.5}`],
    ['models.0.mean=(0.1, 0.2, 0.3)', 'models.0.mean=[0.1, 0.2, 0.3]'],
    ['models.0.size=120, 160', 'models.0.size=[120, 160]'],
    ['models.0.output=54', 'models.0.output="54"'],
    ['models.0.channelOrder=BGR', 'models.0.channelOrder=bgr'],
    ['search.minFidelity=90%', 'search.minFidelity=0.9'],
    ['search.queries=30,000', 'search.queries=30000'],
    ['search.queries=30_000', 'search.queries=3e4'],
    ['seed="7"', 'seed=7'],
    ['search.strategy=Random', 'search.strategy=random'],
    ['search.select=class,low-margin', 'search.select=[class, low-margin]'],
    ['search.adaptiveWeights=yes', 'search.adaptiveWeights=true'],
    ['evaluation=off', 'evaluation=false'],
    ['evaluation=', 'evaluation={}'],
  ])('%s means %s', async (typed, plain) => {
    expect(await fromFlags(typed)).toEqual(await fromFlags(plain));
  });

  test('harden brings the final evaluation with it', async () => {
    expect(await fromFlags('harden=true', 'data.train=more')).toMatchObject({
      harden: { rounds: 3 },
      evaluation: { corruptions: true },
    });
  });
});

describe('mistakes', () => {
  test.each([
    ['serach.queries=1', /Unknown key "serach"\. Did you mean "search"\?/],
    ['search.min_fidelity=0.9', /Did you mean "minFidelity"/],
    ['search.weights.novelity=1', /Did you mean "novelty"/],
    ['harden.round=1', /Did you mean "rounds"/],
    ['models.0.STD=1', /Did you mean "std"/],
    ['data.zzzzzzzz=1', /Choose from: test, train/],
    ['minFidelity=0.9', /belongs at search\.minFidelity/],
    ['data.mean=0.5', /belongs at models\.0\.mean/],
    ['__proto__.seed=1', /Unknown key "__proto__"/],
    ['search.minFidelity=90', /is 90\. Give a number from 0 up to 1\./],
    ['search.minFidelity=0,9', /Write decimals with a point/],
    ['search.population=50%', /Give a whole number from 2 up to 2000/],
    ['search.queries=.inf', /is Infinity/],
    ['search.strategy=best', /Give one of genetic, random/],
    ['search.control=maybe', /Give true or false/],
    ['search=fast', /Give a section/],
    ['models.0.mean=grey', /Give a number, or a list of at least 1 and at most 3, each a number/],
    ['models.0.mean=0,5', /decimals with a point/],
    ['models.0.std=0', /above 0/],
    ['models.0.scale=1/0', /scale is Infinity/],
    ['models.mean=1', /as in models\.0\.mean/],
    ['models.-1.mean=1', /"-1" is no place/],
    ['models.2.mean=1', /"2" is no place in a list of 1/],
    ['models.1.mean=1', /models\.1\.path is missing/],
    ['models=[]', /No model is given/],
    ['data.test=[]', /No data is given/],
    ['domain=sound', /image/],
    ['seed', /key\.path=value/],
    ['seed=[1', /not valid YAML/],
    ['harden.rounds=2', /set "data\.train"/],
    [`${'a.'.repeat(40)}a=1`, /more than 16 levels/],
  ])('--set %s is refused with its fix', (setting, message) => expectRefusal(fromFlags(setting), message));

  const aliases = [1, 2, 3, 4].map((n) => `k${n}: &k${n} [${`*k${n - 1},`.repeat(9)}]`).join('\n');
  test.each([
    ['nothing', '', /No model is given.*No data is given/],
    ['a list', '- a\n- b', /is no config/],
    ['a tab', 'data:\n\ttest: a', /Tabs are not allowed.*line 2/],
    ['a key twice', `${LEAST}seed: 1\nseed: 2`, /unique at line 4/],
    ['two documents', `${LEAST}---\nseed: 1`, /several YAML documents/],
    ['a dotted key', `${LEAST}search.queries: 1`, /a level of its own/],
    ['a Windows path that is no valid escape', 'models: "C:\\data\\a.onnx"', /use single quotes/],
    ['a Windows path that is a valid escape', 'models: "runs\\best.onnx"', /use single quotes/],
    ['more than 1 MiB', `${LEAST}${'# padding\n'.repeat(120_000)}`, /1 MiB/],
    ['deep nesting', `seed: ${'['.repeat(30)}${']'.repeat(30)}`, /more than 16 levels/],
    ['very deep nesting', `seed: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /more than 16 levels/],
    ['a list that holds itself', 'data: {labels: &a [*a]}', /more than 16 levels/],
    ['aliases that multiply', `k0: &k0 [1]\n${aliases}`, /alias count/],
  ])('a file with %s is refused with its fix', (_, text, message) => expectRefusal(fromFile(text), message));

  test('a missing file, a folder and a model are no config', async () => {
    await expectRefusal(loadConfig({ config: join(folderWith({}), 'aeb.yaml') }), /aeb\.yaml/);
    await expectRefusal(loadConfig({ config: folderWith({}) }), /folder/);
    await expectRefusal(loadConfig({ config: 'net.onnx' }), /--model net\.onnx/);
  });
});
