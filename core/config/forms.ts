import type { z } from 'zod';

/** The JSON Schema of one setting. */
export type Setting = z.core.JSONSchema.JSONSchema;

/** The forms that a setting may take, each of one type. */
export function formsOf(setting: Setting): Setting[] {
  if (setting.anyOf) return setting.anyOf.flatMap(formsOf);
  return [setting.type].flat().map((type) => ({ ...setting, type }) as Setting);
}

export const formOf = (setting: Setting, ...types: string[]): Setting | undefined =>
  formsOf(setting).find(({ type }) => types.includes(String(type)));

export const keysOf = (setting: Setting): Record<string, Setting> =>
  (formOf(setting, 'object')?.properties ?? {}) as Record<string, Setting>;

export function itemOf(setting: Setting): Setting {
  const list = formOf(setting, 'array');
  return (list?.prefixItems?.[0] ?? (list?.items || {})) as Setting;
}

const DECIMAL = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
const QUOTIENT = new RegExp(`^(${DECIMAL})(?:\\s*/\\s*(${DECIMAL}))?$`, 'i');
const PERCENTAGE = new RegExp(`^(${DECIMAL})\\s*%$`);
const GROUPED = /^[1-9]\d{0,2}(?:[,_'\s]\d{3})+$/;

/** Reads `1/255`, `80%` for a share and `30,000` for a whole number. `0,8` stays text, and is refused. */
function numberIn(text: string, form: Setting): number | undefined {
  const [, top, bottom = 1] = QUOTIENT.exec(text) ?? [];
  if (top) return Number(top) / Number(bottom);
  const percentage = PERCENTAGE.exec(text);
  if (percentage && (form.maximum ?? form.exclusiveMaximum) === 1) return Number(percentage[1]) / 100;
  return form.type === 'integer' && GROUPED.test(text) ? Number(text.replace(/\D/g, '')) : undefined;
}

function coercedText(value: string, setting: Setting): unknown {
  const text = value.trim();
  const choice = formOf(setting, 'string');
  if (choice) return choice.enum?.find((word) => word === text.toLowerCase()) ?? value;
  if (formOf(setting, 'array')) {
    const item = itemOf(setting);
    const isOfWords = Boolean(formOf(item, 'string')?.enum);
    // As Python prints a tuple. Bare commas could be decimal ones, so numbers need brackets or spaces.
    const isList = isOfWords || (formOf(item, 'number', 'integer') && /^[([].*[)\]]$|,\s/.test(text));
    if (isList) return coerced(text.replace(/^[([]|[)\]]$/g, '').split(','), setting);
  }
  const number = formOf(setting, 'number', 'integer');
  if (number) return numberIn(text, number) ?? value;
  if (!formOf(setting, 'boolean', 'object')) return value;
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : value;
}

/** An empty one of these sections switches it on. Any other key with no value counts as left out. */
const SWITCHES = ['harden', 'evaluation'];

/** Turns values as people type them into the types that their settings take. What is unclear is left to be refused. */
export function coerced(value: unknown, setting: Setting): unknown {
  if (typeof value === 'string') return coercedText(value, setting);
  if (Array.isArray(value)) return value.map((item) => coerced(item, itemOf(setting)));
  if (value === null || value === undefined) return value;
  if (typeof value !== 'object') {
    // A name such as 2024, or an output called 54.
    return formsOf(setting).every(({ type }) => type === 'string') ? String(value) : value;
  }
  const known = keysOf(setting);
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (!Object.hasOwn(known, key)) return [[key, item]];
    return item === null && !SWITCHES.includes(key) ? [] : [[key, coerced(item, known[key])]];
  });
  return Object.fromEntries(entries);
}
