import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import type { RunConfig } from '../core/config.js';
import { parseConfig } from '../core/config-check.js';
import { messageOf, UserError } from '../core/errors.js';
import { readTextFile } from '../domains/files/text.js';
import { domainNamed } from '../domains/index.js';

/** The ways to say what a run should do. Later ones override earlier ones. */
export interface ConfigSource {
  /** The path of a YAML or JSON file, or the same settings as an object. */
  config?: string | Record<string, unknown>;
  models?: string[];
  /** `data.test` */
  data?: string | string[];
  /** `key.path=value`, with the value in YAML. */
  set?: string[];
}

type Tree = Record<string, unknown>;

const MAX_CONFIG_BYTES = 1 << 20;
const MAX_DEPTH = 16;
const CORE_PATH_KEYS = [
  'models.path',
  'models.labels',
  'data.test',
  'data.train',
  'data.labels',
  'search.novelAgainst',
  'search.startFrom',
];
/** A list here holds class names, and only a single text is a path. */
const NAME_LIST_KEYS = ['models.labels', 'data.labels'];

const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null;

function parseYaml(text: string, what: string): unknown {
  try {
    return parse(text, { maxAliasCount: 100, logLevel: 'error' });
  } catch (error) {
    throw new UserError(
      `${what} is not valid YAML: ${messageOf(error).split('\n')[0].replace(/:$/, '')}. Correct it there.`,
    );
  }
}

async function readTree(path: string): Promise<Tree> {
  if (path.endsWith('.onnx')) throw new UserError(`${path} is a model, not a config. Pass it as --model ${path}.`);
  const tree = parseYaml(await readTextFile(path, MAX_CONFIG_BYTES), path) ?? {};
  if (isTree(tree) && !Array.isArray(tree)) return tree;
  throw new UserError(`${path} is no config: it needs keys such as "models" and "data".`);
}

function pathKeysOf(domain: string): Set<string> {
  const { model, ...others } = domainNamed(domain).options;
  const own = Object.entries({ models: model, ...others }).flatMap(([section, shape]) =>
    Object.entries(shape).flatMap(([key, schema]) => (z.globalRegistry.get(schema)?.path ? [`${section}.${key}`] : [])),
  );
  return new Set([...CORE_PATH_KEYS, ...own]);
}

/** A copy of `value`, found under `key`, in which every path is absolute. */
function withAbsolutePaths(value: unknown, key: string, folder: string, pathKeys: Set<string>, depth = 0): unknown {
  if (depth > MAX_DEPTH)
    throw new UserError(`The config nests more than ${MAX_DEPTH} levels deep. No setting needs that.`);
  const within = (item: unknown, itemKey: string): unknown =>
    withAbsolutePaths(item, itemKey, folder, pathKeys, depth + 1);
  if (Array.isArray(value)) return NAME_LIST_KEYS.includes(key) ? value : value.map((item) => within(item, key));
  if (isTree(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, within(item, key ? `${key}.${name}` : name)]),
    );
  }
  if (key === 'models' && typeof value === 'string') return within({ path: value }, key);
  if (typeof value !== 'string' || value === '' || !pathKeys.has(key)) return value;
  const path = value.replaceAll('\\', '/');
  return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(folder, path);
}

function setAt(tree: Tree, path: string[], value: unknown): void {
  const [key, ...rest] = path;
  if (Array.isArray(tree) && !(Number(key) <= tree.length)) {
    throw new UserError(
      `"${key}" is no place in a list of ${tree.length}. Give the item's number from 0, as in models.0.mean.`,
    );
  }
  const inner = Object.hasOwn(tree, key) && isTree(tree[key]) ? tree[key] : {};
  if (rest.length > 0) setAt(inner, rest, value);
  // Defined and not assigned, so that a key such as __proto__ is refused as unknown like any other.
  Object.defineProperty(tree, key, {
    value: rest.length > 0 ? inner : value,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}

function parseOverride(override: string): [path: string[], value: unknown] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(override) ?? [];
  if (!key)
    throw new UserError(`--set ${override} has no value. Write it as key.path=value, as in search.generations=10.`);
  return [
    key
      .trim()
      .replace(/\[(\d+)\]/g, '.$1')
      .split('.'),
    parseYaml(value, `--set ${key}`),
  ];
}

/** Paths in a file are relative to that file, and all others to the working folder. */
export async function loadConfig({ config = {}, models = [], data = [], set = [] }: ConfigSource): Promise<RunConfig> {
  const given = typeof config === 'string' ? await readTree(config) : config;
  const tests = [data].flat();
  const overrides = set.map(parseOverride);
  if (tests.length > 0) overrides.unshift([['data', 'test'], tests]);
  if (models.length > 0) overrides.unshift([['models'], models]);

  const domain = String(overrides.findLast(([path]) => String(path) === 'domain')?.[1] ?? given.domain ?? 'image');
  const pathKeys = pathKeysOf(domain);
  const tree = withAbsolutePaths(given, '', typeof config === 'string' ? dirname(config) : '.', pathKeys) as Tree;
  for (const [path, value] of overrides) {
    const key = path.filter((part) => !/^\d+$/.test(part)).join('.');
    setAt(tree, path.slice(0, MAX_DEPTH), withAbsolutePaths(value, key, '.', pathKeys));
  }
  return parseConfig(tree, domainNamed(domain).options);
}
