import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { referencePages } from '../client/reference/index.js';
import { packagePath } from '../system/package.js';

const read = (path: string): string => readFileSync(packagePath(path), 'utf8');
const captures = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1]);
const pagesIn = (folder: string): string[] =>
  readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (page: string): string[] =>
    captures(read(page), /^#+ (.*)/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const dead = ['README.md', 'CHANGELOG.md', ...pagesIn('docs'), ...pagesIn('examples')].flatMap((page) =>
    captures(read(page), /\]\((?!https?:)([^)\s]+)\)/g).flatMap((link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return existsSync(packagePath(target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(dead).toEqual([]);
});

test('every page is linked to', () => {
  const linked = ['README.md', ...pagesIn('docs')].flatMap((page) =>
    captures(read(page), /\]\(([\w./-]+\.md)/g).map((path) => join(dirname(page), path)),
  );
  expect(pagesIn('docs').filter((page) => !linked.includes(page))).toEqual([]);
});

test('every page that the code names exists', () => {
  const named = execFileSync('git', ['grep', '-ohIE', 'docs/[a-z/-]+\\.md', '--', ':!test/fixtures'], {
    cwd: packagePath(),
    encoding: 'utf8',
  });
  expect([...new Set(named.trim().split('\n'))].filter((page) => !existsSync(packagePath(page)))).toEqual([]);
});

test.each(Object.entries(referencePages()))(
  'the generated page %s is current: "npm run reference" writes it',
  (name, page) => {
    expect(read(`docs/reference/${name}`)).toBe(page);
  },
);
