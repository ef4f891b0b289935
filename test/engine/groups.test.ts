import { expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { classifier, pictures } from '../support/onnx-models.js';
import { expectRefusal } from '../support/scratch-files.js';
import { classFolders, prepareWith } from './support.js';

const siteOf = (n: number): string => ['north', 'south', ''][n % 3];

test("a manifest's group column stays with its samples, also past an unreadable one", async () => {
  const rows = range(40).map((n) => `images/${n % 4}/${n}.png,${n % 4},${siteOf(n)}`);
  const manifest = ['path,label,Site', 'gone.png,0,lost', ...rows].join('\n');
  const { engine, target } = await prepareWith(
    { ...classifier(), ...(await classFolders(4, 40)), 'list.csv': manifest },
    { data: { test: 'list.csv', groups: 'site' } },
  );
  expect((await engine.datasets.open(target)).dataset.index.groups).toEqual({ site: range(40).map(siteOf) });
});

test('groups are refused for data that has no columns', () =>
  expectRefusal(
    prepareWith({ ...classifier(), ...pictures() }, { data: { test: 'x_test.npy', groups: 'site' } }),
    /data\.groups names site, but data\.test has no such column/,
  ));
