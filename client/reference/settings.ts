import { formsOf, itemOf, keysOf, type Setting } from '../../core/config/forms.js';
import { groupBy } from '../../core/util/arrays.js';
import { code, pageOf, tableOf } from './markdown.js';
import { SETTING_NOTES } from './setting-notes.js';

/** Their keys are those of another setting, whose rows are not repeated. */
const REPEATED = /^(require\.(each\w+\.|slices\.m)|search\.generative\.refereeInput\.)/;

/** Every key below a setting, with its path. */
function settingsIn(setting: Setting, prefix = ''): [string, Setting][] {
  return Object.entries({ ...keysOf(setting), ...keysOf(itemOf(setting)) })
    .filter(([key]) => !REPEATED.test(prefix + key))
    .flatMap(([key, inner]): [string, Setting][] => [[prefix + key, inner], ...settingsIn(inner, `${prefix}${key}.`)]);
}

interface Use {
  domain: string;
  path: string;
  setting: Setting;
}

function defaultOf({ default: value }: Setting): string {
  if (Array.isArray(value)) return value.length > 0 ? code(`[${value.join(', ')}]`) : '';
  return value === undefined || typeof value === 'object' ? '' : code(value);
}

/** The first domain's default, and then those of the domains that differ from it. */
function defaultsOf(uses: Use[]): string {
  const [[usual], ...others] = groupBy(uses, ({ setting }) => defaultOf(setting));
  const differing = others.map(([value, own]) => value && `${own.map(({ domain }) => domain).join(', ')}: ${value}`);
  return [usual, ...differing].filter(Boolean).join('; ');
}

function choicesOf(setting: Setting): string[] {
  const words = [setting, itemOf(setting)].flatMap(formsOf).flatMap((form) => form.enum ?? []);
  return words.filter((word): word is string => typeof word === 'string' && word === word.toLowerCase());
}

function rowOf(uses: Use[], domains: string[]): string[] {
  const [{ path }] = uses;
  const own = uses.map(({ domain }) => domain);
  const others = domains.filter((domain) => !own.includes(domain));
  const where = others.length === 1 ? `not ${others[0]}` : others.length > 0 ? own.join(', ') : '';
  const choices = [...new Set(uses.flatMap(({ setting }) => choicesOf(setting)))];
  const note = SETTING_NOTES[path];
  if (!note) throw new Error(`The setting ${path} has no entry in client/reference/setting-notes.ts.`);
  return [
    code(path),
    defaultsOf(uses),
    where,
    choices.length > 0 ? `${note}. Choices: ${choices.map(code).join(', ')}` : note,
  ];
}

const INTRODUCTION = [
  '`aeb start-run CONFIG` reads YAML or JSON, and `aeb init` writes a commented config. `--model` replaces its `models`, ' +
    '`--data` its `data.test`, and `--set key.path=value` any key, as in `--set models.0.mean=0.5`. With these flags, no file ' +
    'is needed. An unknown key is refused. Whatever runs code or holds a secret is [a setting of the worker](worker.md#settings).',
  'Paths in the file are relative to it, and paths in flags to the working folder. Either kind of slash and `~/` work; ' +
    'put Windows paths in single quotes or none. Decimals take a point.',
  tableOf(
    ['You may write', 'For'],
    [
      ['`models: net.onnx`, `data: photos`', '`models: [{path: net.onnx}]`, `data: {test: [photos]}`'],
      ['`1/255`, `90%`, `30,000`', 'A number, a share and a whole number'],
      ['`(0.5, 0.5, 0.5)`, `blur, noise`', 'Lists of numbers and of words'],
      ['`yes`, `no`, `on`, `off`', '`true` and `false`'],
      ['A key with no value', 'Its default; `harden:` and `evaluation:` switch those on'],
    ],
  ),
  'A default such as 500 / 100 is for inputs of up to 96 × 96 pixels, and for larger ones. A key with no domain beside it is ' +
    'for all of them. [Some tasks](hardening.md#other-tasks) have other defaults for `harden`.',
];

export function settingsPage(schemas: Map<string, Setting>): string {
  const uses = [...schemas].flatMap(([domain, schema]) =>
    settingsIn(schema).map(([path, setting]): Use => ({ domain, path, setting })),
  );
  const byPath = groupBy(uses, ({ path }) => path);
  const unused = Object.keys(SETTING_NOTES).filter((path) => !byPath.has(path));
  if (unused.length > 0) throw new Error(`There is no setting ${unused.join(' or ')}.`);
  const sections = groupBy(byPath, ([path]) => (path.includes('.') ? path.split('.')[0] : 'Top level'));
  const tables = [...sections].flatMap(([name, paths]) => [
    `## ${name}`,
    tableOf(
      ['Key', 'Default', 'Domains', 'Meaning'],
      paths.map(([, own]) => rowOf(own, [...schemas.keys()])),
    ),
  ]);
  return pageOf('Settings', [...INTRODUCTION, ...tables]);
}
