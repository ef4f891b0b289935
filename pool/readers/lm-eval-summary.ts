import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Fields } from '../../files/json.js';
import { withSettings } from '../results/names.js';
import type { ReadContext } from './context.js';
import { fieldsOf, modelSettings } from './fields.js';
import { parseLog, readLogText } from './log-json.js';

/** In the order in which the harness looks for a model's name. */
const NAME_ARGUMENTS = ['peft', 'delta', 'pretrained', 'model', 'path', 'engine'];

/** The summary that ends in a log's time. It starts with "results" unless `--output_path` named a file. */
export async function summaryBeside(context: ReadContext, time: string): Promise<Fields> {
  const folder = dirname(context.path);
  const name = (await readdir(folder)).find((each) => each.endsWith(`_${time}.json`));
  if (!name) return {};
  const path = join(folder, name);
  return fieldsOf(parseLog(path, await readLogText({ ...context, path })));
}

/** The harness writes arguments as `a=1,b=True` or as an object. Both give the same texts here. */
function argumentsOf(given: unknown): Fields {
  const entries =
    typeof given === 'string'
      ? [...given.matchAll(/(\w+)=(.*?)(?=,\s*\w+=|,?$)/g)].map(([, key, value]) => [key, value.trim()])
      : Object.entries(fieldsOf(given));
  const plain = (value: unknown): unknown => {
    if (typeof value !== 'string' || value === '') return value;
    if (/^(true|false|none)$/i.test(value)) return /none/i.test(value) ? null : /true/i.test(value);
    return /^-?\d+\.\d+$/.test(value) ? Number(value) : value;
  };
  return Object.fromEntries(entries.map(([key, value]) => [key, plain(value)]));
}

/** As in `lab/tiny@step100 (load_in_4bit=true)`: with all that can change the model's answers. */
export function modelIn(summary: Fields): string | undefined {
  const config = fieldsOf(summary.config);
  const { revision: asked, ...given } = argumentsOf(config.model_args);
  const name = [summary.model_name, ...NAME_ARGUMENTS.map((key) => given[key])].find(
    (each) => each && typeof each === 'string',
  );
  if (!name) return undefined;
  const revision = asked || config.model_revision || 'main';
  const others = Object.entries(given).filter(([key, value]) => !(NAME_ARGUMENTS.includes(key) && value === name));
  return withSettings(`${name}${revision === 'main' ? '' : `@${revision}`}`, {
    ...modelSettings({ ...Object.fromEntries(others), ...argumentsOf(config.gen_kwargs) }),
    chat_template: summary.chat_template ? true : null,
    system_instruction: summary.system_instruction,
  });
}

export function commitIn(summary: Fields): string | undefined {
  const { peft_sha, delta_sha, model_sha } = fieldsOf(summary.config);
  return /^\w+$/.exec(String(peft_sha || delta_sha || model_sha || ''))?.[0];
}

export function sourceIn(summary: Fields, task: string): string {
  const shots = fieldsOf(summary['n-shot'])[task] ?? fieldsOf(fieldsOf(summary.configs)[task]).num_fewshot;
  return withSettings(task, { shots: shots || null });
}
