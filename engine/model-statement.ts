import { parse } from 'yaml';
import { LIMITS } from '../core/config/limits.js';
import type { ModelConfig } from '../core/config/schema.js';
import { type Fields, isObject } from '../files/json.js';
import { readModelConfig } from '../models/companions.js';
import type { FoundModel } from '../models/model.js';
import type { Task } from '../tasks/task.js';

/** Of Hugging Face, timm and Ultralytics, and those that people write by hand. The first that holds names counts. */
const NAME_KEYS = ['id2label', 'label2id', 'label_names', 'names', 'class_names', 'classes', 'labels'];
/** No list of names opens more brackets, and each costs the parser memory. */
const MAX_BRACKETS = 1000;

const isIndex = (value: unknown): boolean => /^\d+$/.test(String(value));

/** From a list, or from a map between index and name either way round. */
function namesIn(value: unknown): string[] | undefined {
  if (!Array.isArray(value) && !isObject(value)) return undefined;
  const entries = Object.entries(value);
  const byIndex = new Map(
    entries.every(([key]) => isIndex(key)) ? entries : entries.map(([name, index]) => [String(index), name]),
  );
  const names = entries.map((_, index) => byIndex.get(String(index)));
  const areNames = names.every((name) => typeof name === 'string' || typeof name === 'number');
  return areNames && names.length > 1 ? names.map((name) => String(name).trim().normalize('NFC')) : undefined;
}

/** Metadata is text: JSON, a printed Python list or dict (both are YAML), or names with commas or line ends between. */
function parsed(text: string): unknown {
  if (text.length > LIMITS.classNamesBytes || text.split(/[[{]/).length > MAX_BRACKETS) return undefined;
  if (!/^\s*[[{]/.test(text)) return text.trim().split(text.trim().includes('\n') ? '\n' : ',');
  try {
    return parse(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' });
  } catch {
    return undefined;
  }
}

function namesUnder(key: string, value: unknown): string[] | undefined {
  // Where the names are digits too, only the key tells which side they are on.
  const turned = (map: Fields): Fields => Object.fromEntries(Object.entries(map).map(([name, id]) => [id, name]));
  return namesIn(key === 'label2id' && isObject(value) ? turned(value) : value);
}

/**
 * The class names that a model's files state. It refuses a model whose files name another task.
 */
export async function statedClassNames(
  { folder, metadata = {}, classNames }: FoundModel,
  name: string,
  model: ModelConfig,
  { checks }: Task,
): Promise<string[] | undefined> {
  const beside = folder ? await readModelConfig(folder) : {};
  // timm kept the names one level down in its older files.
  const config: Fields = { ...(isObject(beside.pretrained_cfg) && beside.pretrained_cfg), ...beside };
  checks?.statement?.(name, config, 'config.json', model);
  checks?.statement?.(name, metadata, 'ONNX metadata', model);
  const stated = [
    ...NAME_KEYS.map((key) => namesUnder(key, config[key])),
    ...NAME_KEYS.map((key) => namesUnder(key, key in metadata ? parsed(metadata[key]) : undefined)),
  ];
  return stated.find(Boolean) ?? classNames;
}
