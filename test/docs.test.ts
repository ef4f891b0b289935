import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from '../client/commands/index.js';
import { itemOf, keysOf, type Setting } from '../core/config/forms.js';
import { packagePath } from '../system/package.js';

const read = (path: string): string => readFileSync(packagePath(path), 'utf8');
const captures = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1]);
const rowsOf = (text: string): string[][] =>
  captures(text, /^\|(.*)\|$/gm).map((row) => row.split('|').map((cell) => cell.trim()));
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
  const dead = ['README.md', ...pagesIn('docs'), ...pagesIn('examples')].flatMap((page) =>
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
  const links = ['README.md', ...pagesIn('docs')].flatMap((page) =>
    captures(read(page), /\]\((?:docs\/)?([\w-]+\.md)/g),
  );
  expect(pagesIn('docs').filter((page) => !links.includes(basename(page)))).toEqual([]);
});

test('cli.md has exactly the commands and flags of aeb --help', () => {
  const flagsOf = (command: Command, parent = ''): [string, unknown[]][] =>
    command.commands.flatMap((each) => {
      if (each.commands.length > 0) return flagsOf(each, `${each.name()} `);
      const flags = each.options.map(({ long }) => long).filter((flag) => flag !== '--json');
      return [[parent + each.name(), flags.sort()]];
    });
  const rows = rowsOf(read('docs/cli.md'));
  const documented = rows.flatMap(([commands, cell]) => {
    const spelt = cell.replace(/\b_[a-z]+_/g, (set) => rows.find(([name]) => name === set)?.[1] ?? '');
    return captures(commands, /`([a-z][a-z -]*[a-z])/g).map((name) => [name, captures(spelt, /(--[a-z-]+)/g).sort()]);
  });
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(flagsOf(createProgram())));
});

const SCHEMAS = new Map<string, Setting>(
  JSON.parse(read('schemas/config.schema.json')).allOf.map((each) => [each.if.properties.domain.const, each.then]),
);
const PAGES: Record<string, string[]> = {
  image: ['images', 'generative', 'hardening', 'data'],
  table: ['tables'],
  graph: ['graphs'],
  retrieval: ['retrieval', 'text'],
  agent: ['agents', 'own-tasks'],
};
const TASK_PAGES = [
  'detection',
  'detection-data',
  'decoders',
  'segmentation',
  'regression',
  'multi-label',
  'python-models',
  'endpoints',
];
const innerKeys = (setting: Setting): Record<string, Setting> => ({ ...keysOf(setting), ...keysOf(itemOf(setting)) });

test.each([...SCHEMAS.keys()])('each config key of the domain %s is in config.md or on its own pages', (domain) => {
  const pages = ['config', ...TASK_PAGES, ...(PAGES[domain] ?? [domain])].map((page) => `docs/${page}.md`);
  const text = pages.map(read).join('\n');
  const words = new Set(
    captures(text, /(`[^`\n]+`)/g)
      .join(' ')
      .match(/\w+/g),
  );
  const missing = (setting: Setting, prefix: string): string[] =>
    Object.entries(innerKeys(setting)).flatMap(([key, inner]) => [
      ...(words.has(key) ? [] : [prefix + key]),
      ...missing(inner, `${prefix}${key}.`),
    ]);
  expect(missing(SCHEMAS.get(domain), '')).toEqual([]);
});

test('each key in config.md exists, and has the default that is given there', () => {
  const top = innerKeys(SCHEMAS.get('image'));
  for (const section of read('docs/config.md')
    .split(/^## /m)
    .filter((text) => /^(`|Top level)/.test(text))) {
    const settings = section.startsWith('`') ? innerKeys(top[section.split('`')[1]]) : top;
    for (const [keys, cell] of rowsOf(section)) {
      for (const key of captures(keys, /`(\w+)`/g)) {
        expect(Object.keys(settings)).toContain(key);
        const value = settings[key].default;
        if (!['number', 'boolean', 'string'].includes(typeof value)) continue;
        expect(cell.replace(/(?<=\d),(?=\d)/g, '').split(/[\s`,;]+/), key).toContain(String(value));
      }
    }
  }
});
