// Ultralytics' description of a data set.

import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import { range } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { cellOf, type Fields, isObject } from '../../../../files/json.js';
import { readTextFile } from '../../../../files/text.js';
import { quote } from '../../../../files/wording.js';
import { parseYaml } from '../../../../files/yaml.js';
import type { SourceOptions } from '../source.js';

export interface DataYaml {
  file: string;
  fields: Fields;
}

export async function readDataYaml(file: string, { charset }: SourceOptions): Promise<DataYaml> {
  const fields = parseYaml(file, await readTextFile(file, LIMITS.configBytes, charset));
  if (isObject(fields)) return { file, fields };
  throw new UserError(`${file} is no YOLO data.yaml. It needs the keys "val" and "names".`);
}

/** By index, from a list, a map or the mere count `nc`. A class without a name is its number. */
export function classesIn({ file, fields: { names, nc } }: DataYaml): string[] | undefined {
  if (names === undefined || names === null) {
    if (!Number.isInteger(nc)) return undefined;
    checkCount(file, Number(nc), LIMITS.labels, 'classes', 'Correct "nc".');
    return range(Math.max(0, Number(nc))).map(String);
  }
  const entries = typeof names === 'object' ? Object.entries(names) : [];
  if (entries.length === 0 || entries.some(([index]) => !/^\d+$/.test(index))) {
    throw new UserError(`${file}: "names" must be a list of the classes, or a map from each index to its name.`);
  }
  const given = new Map(entries.map(([index, name]) => [Number(index), cellOf(name, file, 'names').normalize('NFC')]));
  const classes = [...given.keys()].reduce((most, index) => Math.max(most, index + 1), 0);
  checkCount(file, classes, LIMITS.labels, 'classes', 'Number them from 0.');
  if (typeof nc === 'number' && nc !== classes) {
    throw new UserError(`${file} has ${classes} classes in "names", but "nc" is ${nc}. Make them agree.`);
  }
  return range(classes).map((index) => given.get(index) || String(index));
}

const SPLIT_KEYS = { train: ['train'], test: ['val', 'valid', 'validation', 'test'] };

/** The folders and lists of the role's split. */
export function splitPaths({ file, fields }: DataYaml, role: keyof typeof SPLIT_KEYS): string[] {
  const entriesOf = (key: string): string[] =>
    [fields[key]].flat().flatMap((entry) => cellOf(entry, file, key).replaceAll('\\', '/') || []);
  const key = SPLIT_KEYS[role].find((each) => entriesOf(each).length > 0);
  if (!key) {
    throw new UserError(
      `${file} has no ${role === 'train' ? '"train"' : '"val" or "test"'} that names pictures. Add it, or name their folder in place of this file.`,
    );
  }
  const [folder, root = '.'] = [dirname(file), entriesOf('path')[0]];
  // `path` is often relative to Ultralytics' own folder of data sets, or from another machine.
  const roots = [resolve(folder, root), folder, resolve(folder, '..', root), resolve(folder, 'datasets', root)];
  return entriesOf(key).map((entry) => {
    // Roboflow writes `../valid/images` for a folder beside the file, and one further up would be another data set's.
    const spellings = [
      entry.replace(/^\.\.\/(?=(train|valid|test)\/images\/?$)/, ''),
      entry,
      entry.replace(/^\.\.\//, ''),
    ];
    const found = roots.flatMap((each) => spellings.map((name) => resolve(each, name))).find(existsSync);
    if (found) return found;
    throw new UserError(
      `${file} has ${quote(entry)} as "${key}", but ${resolve(roots[0], entry)} does not exist. Correct "${key}" or "path".`,
    );
  });
}
