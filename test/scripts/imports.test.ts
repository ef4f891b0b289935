import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { packagePath } from '../../system/package.js';
import { folderWith } from '../support/scratch-files.js';

function check(files: Record<string, string>): { status: number | null; lines: string[] } {
  const { status, stderr } = spawnSync(process.execPath, [packagePath('scripts/imports.mjs'), folderWith(files)]);
  return { status, lines: String(stderr).split('\n').filter(Boolean) };
}

test('imports that point the right way pass', () => {
  const files = {
    'client/a.ts': "import { b } from '../db/b.js';\nconst worker = await import('../worker/worker.js');",
    'engine/a.ts': "import { b } from '../files/b.js';\nimport { c } from '../tasks/ranking/c.js';",
    'domains/index.ts': "import { b } from './image/b.js';",
    'domains/retrieval/a.ts': "import { b } from '../text/b.js';\nimport { c } from '../domain.js';",
    'workflows/a.ts': "import type { B } from '../activities/b.js';",
  };
  expect(check(files)).toEqual({ status: 0, lines: [] });
});

test('each import against the direction is named, in whatever form it is written', () => {
  const files = {
    'activities/a.ts': "const page = await import('../report/page.js');",
    'client/a.ts': "import '../bench/b.js';",
    'core/a.ts': "import { readFile } from 'node:fs';",
    'core/deep/b.ts': "import type {\n  A,\n  B,\n} from '../../domains/domain.js';",
    'db/a.ts': "export { b } from '../client/b.js';",
    'domains/table/a.ts': "import { b } from '../graph/b.js';",
    'files/a.ts': "export * from '../tasks/labels.js';",
    'tasks/ranking/a.ts': "import { b } from '../classification/b.js';",
    'workflows/a.ts': "import { type B, c } from '../activities/b.js';",
  };
  const { status, lines } = check(files);
  expect(lines.map((line) => line.split(' ')[0])).toEqual(Object.keys(files));
  expect(status).toBe(1);
});

test('a circle is named, though a type or a lazy import closes it', () => {
  const files = {
    'db/a.ts': "import { b } from './b.js';",
    'db/b.ts': "const c = await import('./deep/c.js');",
    'db/deep/c.ts': "import type { A } from '../a.js';",
    'db/d.ts': "import { a } from './a.js';\nimport { b } from './b.js';",
  };
  const lines = ['These files import in a circle: db/a.ts → db/b.ts → db/deep/c.ts → db/a.ts.'];
  expect(check(files)).toEqual({ status: 1, lines });
});
