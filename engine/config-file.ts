import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { parseConfig } from '../core/config/check.js';
import { LIMITS } from '../core/config/limits.js';
import { type ConfigOptions, DEFAULT_DOMAIN, type RunConfig } from '../core/config/schema.js';
import { UserError } from '../core/util/errors.js';
import { optionsOf } from '../domains/index.js';
import { charsetOf, decoderOf } from '../files/charset.js';
import { readTextFile } from '../files/text.js';
import { BACKSLASH_FIX, parseYaml, tooDeep } from '../files/yaml.js';
import { modelAddress } from '../models/index.js';
import { allowCode } from '../models/registered-code.js';
import { tasksFor } from '../tasks/index.js';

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

const CORE_PATH_KEYS = [
  'models.path',
  'models.labels',
  'data.test',
  'data.train',
  'data.labels',
  'search.novelAgainst',
  'search.startFrom',
  'evaluation.outside',
];
/** A list here holds class names, and only a single text is a path. */
const NAME_LIST_KEYS = ['models.labels', 'data.labels'];

const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null;
const isPlace = (key: string | undefined): boolean => /^\d+$/.test(key ?? '');

async function readTree(path: string): Promise<Tree> {
  if (/\.onnx$/i.test(path)) throw new UserError(`${path} is a model, not a config. Pass it as --model ${path}.`);
  const tree = parseYaml(path, await readTextFile(path, LIMITS.configBytes)) ?? {};
  if (isTree(tree) && !Array.isArray(tree)) return tree;
  throw new UserError(`${path} is no config: it needs keys such as "models" and "data".`);
}

/** The domain's own keys that carry this mark. */
function markedKeys(options: ConfigOptions, mark: 'path' | 'model' | 'code'): string[] {
  const { model, defaults: _defaults, ...others } = options;
  const within = (section: string, shape: z.ZodRawShape = {}): string[] =>
    Object.entries(shape).flatMap(([name, schema]) => {
      const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
      if (inner instanceof z.ZodObject) return within(`${section}.${name}`, inner.shape);
      return z.globalRegistry.get(schema)?.[mark] ? [`${section}.${name}`] : [];
    });
  return Object.entries({ models: model, ...others }).flatMap(([section, shape]) => within(section, shape));
}

/** Spells out the short forms: one model for a list of them, a path for a model, paths for `data`, words with commas. */
function spelledOut(value: unknown, key: string, isItem: boolean, modelKey: string): unknown {
  if (key === 'models' && !isItem && value && !Array.isArray(value)) return [value];
  if (key === 'data' && (typeof value === 'string' || Array.isArray(value))) return { test: value };
  if (typeof value !== 'string') return value;
  if (key === 'models') return { [modelKey]: value };
  return key === 'search.exclude' && !isItem ? value.split(/[,\s]+/).filter(Boolean) : value;
}

/** How a kind of config is written. */
export interface ConfigSyntax {
  /** The key of a model for which a bare word under `models` stands. */
  modelKey: string;
  pathKeys: string[];
  /** Those of them that may hold a model's address instead. */
  addressKeys?: string[];
  /** Those that may name code. It may run where the caller has named it, and not where a file has. */
  codeKeys?: string[];
  /** The keys whose values may have several lines. */
  textKeys?: string[];
}

interface Origin extends ConfigSyntax {
  /** What relative paths start from. */
  folder: string;
  /** The caller has given these values itself. */
  isCaller?: boolean;
}

/** A Mac stores an accent as a mark of its own, and an editor as part of the letter. */
function existingSpelling(path: string, folder: string): string {
  const spellings = [path, path.normalize('NFC'), path.normalize('NFD')].map((each) => resolve(folder, each));
  return spellings.find(existsSync) ?? spellings[0];
}

/** A copy of `given`, found under `key` or as an item of the list there, in full and with every path absolute. */
function resolved(given: unknown, key: string, isItem: boolean, origin: Origin, depth = 0): unknown {
  if (depth > LIMITS.configDepth) throw tooDeep('The config');
  const value = spelledOut(given, key, isItem, origin.modelKey);
  if (Array.isArray(value)) return value.map((item) => resolved(item, key, true, origin, depth + 1));
  if (isTree(value)) {
    const inner = (name: string): unknown =>
      resolved(value[name], key ? `${key}.${name}` : name, false, origin, depth + 1);
    return Object.fromEntries(Object.keys(value).map((name) => [name, inner(name)]));
  }
  if (origin.textKeys?.includes(key)) return value;
  if (typeof value === 'string' && /[\p{Cc}\p{Cs}]/u.test(value.trim())) {
    throw new UserError(`${key} is ${JSON.stringify(value.slice(0, 200))}, with a control character. ${BACKSLASH_FIX}`);
  }
  if (isItem && NAME_LIST_KEYS.includes(key)) return typeof value === 'boolean' ? String(value) : value;
  if (!origin.pathKeys.includes(key) || !['string', 'number'].includes(typeof value) || value === '') return value;
  const written = String(value).trim().replaceAll('\\', '/');
  const path = written.startsWith('~/') ? join(homedir(), written.slice(2)) : written;
  const address = origin.addressKeys?.includes(key) && modelAddress(path, origin.folder);
  const full = address || existingSpelling(path, origin.folder);
  if (origin.isCaller && origin.codeKeys?.includes(key)) allowCode(full);
  return full;
}

function setAt(tree: Tree, path: string[], value: unknown): void {
  const [key, ...rest] = path;
  if (Array.isArray(tree) && !(isPlace(key) && Number(key) <= tree.length)) {
    throw new UserError(
      `"${key}" is no place in a list of ${tree.length}. Give the item's number from 0, as in models.0.mean.`,
    );
  }
  const present = Object.hasOwn(tree, key) ? tree[key] : undefined;
  const inner = (isTree(present) ? present : isPlace(rest[0]) ? [present ?? []].flat() : {}) as Tree;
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
    parseYaml(`--set ${key}`, value),
  ];
}

/** A config that is read and not yet checked. Its domain decides how. */
export interface GivenConfig {
  domain: string;
  /** The config names none. */
  isDefaultDomain?: boolean;
  task?: string;
  /** With the overrides in place. Paths in a file are relative to that file, and all others to the working folder. */
  inFull(syntax: ConfigSyntax): Tree;
}

export async function readConfig({
  config = {},
  models = [],
  data = [],
  set = [],
}: ConfigSource): Promise<GivenConfig> {
  const given = typeof config === 'string' ? await readTree(config) : config;
  const tests = [data].flat();
  const overrides = set.map(parseOverride);
  if (tests.length > 0) overrides.unshift([['data', 'test'], tests]);
  if (models.length > 0) overrides.unshift([['models'], models]);

  const topLevel = (key: string): string | undefined =>
    (overrides.findLast(([path]) => String(path) === key)?.[1] ?? given[key])?.toString();
  const folder = typeof config === 'string' ? dirname(config) : '.';
  const inFull = (syntax: ConfigSyntax): Tree => {
    const tree = resolved(given, '', false, { folder, ...syntax }) as Tree;
    for (const [path, value] of overrides) {
      const key = path.filter((part) => !isPlace(part)).join('.');
      // A change to a preset keeps the rest of it.
      if (path[0] === 'conditions' && path.length > 1 && typeof tree.conditions === 'string') {
        tree.conditions = { extends: tree.conditions };
      }
      setAt(
        tree,
        path,
        resolved(value, key, isPlace(path.at(-1)), { folder: '.', isCaller: true, ...syntax }, path.length),
      );
    }
    return tree;
  };
  const domain = topLevel('domain');
  return { domain: domain ?? DEFAULT_DOMAIN, isDefaultDomain: domain === undefined, task: topLevel('task'), inFull };
}

/** The tasks that have a given key which the usual task lacks, such as a detector's `confidence`. The rarest key counts. */
export function tasksByKeys({ domain, inFull }: GivenConfig): string[] {
  const { models, data } = inFull({ modelKey: 'path', pathKeys: [] });
  const keysIn = (model: unknown, data: unknown): string[] =>
    Object.entries({ model, data }).flatMap(([section, keys]) =>
      Object.keys(keys ?? {}).map((key) => `${section}.${key}`),
    );
  const given = [models].flat().flatMap((model) => keysIn(model, data));
  const known = tasksFor(domain).map(({ name }) => {
    const { model, data } = optionsOf(domain, name);
    return { name, keys: keysIn(model, data) };
  });
  const owners = given.map((key) => known.filter(({ keys }) => keys.includes(key)));
  const telling = owners.filter((tasks) => tasks.length > 0 && tasks[0] !== known[0]);
  const [fewest = []] = telling.sort((a, b) => a.length - b.length);
  return fewest.map(({ name }) => name);
}

/** The config of a run of model files. `absentModel` stands in for no path. */
export function modelConfigOf(given: GivenConfig, absentModel?: string): RunConfig {
  const { domain, task = tasksByKeys(given)[0], inFull } = given;
  const options = optionsOf(domain, task);
  const tree = inFull({
    modelKey: 'path',
    pathKeys: [...CORE_PATH_KEYS, ...markedKeys(options, 'path')],
    addressKeys: ['models.path', ...markedKeys(options, 'model')],
    codeKeys: ['models.path', ...markedKeys(options, 'code')],
  });
  const [first = {}] = [tree.models ?? []].flat();
  if (absentModel && isTree(first) && first.path === undefined) setAt(tree, ['models', '0', 'path'], absentModel);
  const parsed = parseConfig({ ...tree, ...(task && { task }) }, options);
  // An unknown encoding is refused before a run starts.
  decoderOf(charsetOf(parsed.data));
  return parsed;
}

export async function loadConfig(source: ConfigSource, absentModel?: string): Promise<RunConfig> {
  return modelConfigOf(await readConfig(source), absentModel);
}
