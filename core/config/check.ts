import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { withConditionDefaults } from '../recipes/gate.js';
import { ranked } from '../util/arrays.js';
import { UserError } from '../util/errors.js';
import { coerced, formOf, formsOf, itemOf, keysOf, type Setting } from './forms.js';
import { type ConfigOptions, configSchema, type RunConfig } from './schema.js';

const MAX_PROBLEMS = 10;
const MAX_SHOWN_LENGTH = 60;

const cut = (text: string): string => (text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text);

/** "Did you mean ...?" where a known word is close, else the list of known words. */
export function suggest(word: string, known: string[]): string {
  if (known.length === 0) return 'There are none to choose from.';
  const folded = known.map((each) => each.toLowerCase());
  const nearest = closest(word.toLowerCase(), folded);
  const isClose = distance(word.toLowerCase(), nearest) <= Math.max(2, word.length / 3);
  return isClose ? `Did you mean "${known[folded.indexOf(nearest)]}"?` : `Choose from: ${known.join(', ')}.`;
}

function settingAt(root: Setting, path: PropertyKey[]): Setting {
  return path.reduce<Setting>(
    (setting, part) => (typeof part === 'number' ? itemOf(setting) : (keysOf(setting)[String(part)] ?? {})),
    root,
  );
}

/** The full name of every key, as `--set` takes it. */
function fullKeys(setting: Setting, prefix = ''): string[] {
  if (formOf(setting, 'array')) return fullKeys(itemOf(setting), `${prefix}0.`);
  return Object.entries(keysOf(setting)).flatMap(([key, inner]) => [
    prefix + key,
    ...fullKeys(inner, `${prefix}${key}.`),
  ]);
}

function explainKey(key: string, path: PropertyKey[], root: Setting): string {
  const homes = fullKeys(root).filter((full) => `.${full}`.endsWith(`.${key}`));
  const fix =
    homes.length > 0
      ? `It belongs at ${homes.join(' or ')}, with each part on a level of its own.`
      : suggest(cut(key), Object.keys(keysOf(settingAt(root, path))));
  return `Unknown key "${[...path, cut(key)].join('.')}". ${fix}`;
}

function describeForm(form: Setting): string {
  if (form.enum) return `one of ${form.enum.join(', ')}`;
  if (form.type === 'boolean') return 'true or false';
  if (form.type === 'string') return form.maxLength ? `a text of 1 to ${form.maxLength} characters` : 'a text';
  if (form.type === 'object') return `a section with keys such as ${Object.keys(keysOf(form))[0]}`;
  if (form.type === 'array') {
    const { minItems, maxItems = form.prefixItems?.length } = form;
    const bounds = [minItems && `at least ${minItems}`, maxItems && `at most ${maxItems}`].filter(Boolean);
    return `a list of ${minItems === maxItems ? maxItems : bounds.join(' and ')}, each ${describeForm(formsOf(itemOf(form))[0])}`;
  }
  const bounds = Object.entries({
    from: form.minimum,
    above: form.exclusiveMinimum,
    'up to': form.maximum,
    'and below': form.exclusiveMaximum,
  }).filter(([, bound]) => typeof bound === 'number' && Math.abs(bound) < Number.MAX_SAFE_INTEGER);
  return [form.type === 'integer' ? 'a whole number' : 'a number', ...bounds.flat()].join(' ');
}

function explain(issue: z.core.$ZodIssue, root: Setting): string[] {
  const { input, path } = issue;
  const where = path.join('.');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, MAX_PROBLEMS).map((key) => explainKey(key, path, root));
  }
  const isAbsent = input === undefined || (Array.isArray(input) && input.length === 0);
  if (isAbsent && where === 'models') return ['No model is given: pass --model FILE, or list one under "models".'];
  if (isAbsent && /^data(\.test)?$/.test(where)) return ['No data is given: pass --data PATH, or set "data.test".'];
  const wanted = formsOf(settingAt(root, path)).map(describeForm).join(', or ');
  if (input === undefined) return [`${where} is missing. Give ${wanted}.`];
  const shown = cut(typeof input === 'number' ? String(input) : JSON.stringify(input));
  const hint = typeof input === 'string' && /^\d+,\d+$/.test(input) ? ' Write decimals with a point.' : '';
  return [`${where} is ${shown}. Give ${issue.code === 'custom' ? `another value: ${issue.message}` : wanted}.${hint}`];
}

function checkRequiredGroups({ require: required, data }: RunConfig): void {
  const columns = required?.slices?.flatMap(({ where }) => Object.keys(where ?? {})) ?? [];
  const stray = columns.find((column) => !data.groups.includes(column));
  if (stray !== undefined) throw new UserError(`require.slices uses the column "${stray}". Add it to "data.groups".`);
  if (required?.eachGroup && data.groups.length === 0) {
    throw new UserError('require.eachGroup sets limits for groups. Name their columns in "data.groups".');
  }
}

/** A stored config with some sections replaced. One without conditions was made with `all`, whatever the default is. */
export function reviseConfig(stored: RunConfig, sections: object, options: ConfigOptions): RunConfig {
  return parseConfig({ conditions: 'all', ...stored, ...sections }, options);
}

/** Checks any config against its schema. `given` is `raw` with its values as they were meant. */
export function parseSettings<T>(raw: unknown, schema: z.ZodType<T>): { settings: T; given: unknown } {
  const root = z.toJSONSchema(schema, { unrepresentable: 'any' }) as Setting;
  const given = coerced(raw, root);
  const parsed = schema.safeParse(given, { reportInput: true });
  if (!parsed.success) {
    // A misspelt key comes first, as it is often why another is missing.
    const issues = ranked(parsed.error.issues, ({ code }) => Number(code === 'unrecognized_keys'));
    const problems = new Set(issues.slice(0, MAX_PROBLEMS).flatMap((issue) => explain(issue, root)));
    throw new UserError(`The config is not valid. ${[...problems].slice(0, MAX_PROBLEMS).join(' ')}`);
  }
  return { settings: parsed.data, given };
}

export function parseConfig(raw: unknown, options: ConfigOptions): RunConfig {
  const schema = configSchema(options);
  const { settings, given } = parseSettings(raw, schema);
  const config = withConditionDefaults(settings, (given as { search?: object }).search ?? {}, options);
  checkRequiredGroups(config);
  if (config.search.objective === 'disparity' && config.data.groups.length === 0) {
    throw new UserError('search.objective is disparity, which compares groups. Name their columns in "data.groups".');
  }
  if (config.search.select.includes('group') && config.data.groups.length === 0) {
    throw new UserError('search.select has "group". Name the groups\' columns in "data.groups".');
  }
  if (config.search.select.includes('group') && config.search.objective === 'disparity') {
    throw new UserError('A change to one group alone is a disparity in any model. Take "group" out of search.select.');
  }
  if (!config.harden) return config;
  if (config.data.train.length === 0) {
    throw new UserError('"harden" needs samples to train on: set "data.train" to files apart from "data.test".');
  }
  // A hardened model always comes with its evidence.
  return config.evaluation ? config : schema.parse({ ...config, evaluation: {} });
}
