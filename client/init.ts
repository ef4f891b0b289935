import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { parseDocument } from 'yaml';
import { configSchema, type RunConfig } from '../core/config/schema.js';
import { UserError } from '../core/util/errors.js';
import { domainNamed, optionsOf } from '../domains/index.js';
import { type ConfigSource, readConfig } from '../engine/config-file.js';
import { withTaskFound } from '../engine/find-task.js';
import { withTemporaryEngine } from '../engine/temporary.js';
import { codeSettings, registerFoundCode } from '../models/registered-code.js';
import { cannotWrite } from '../system/output-files.js';
import { packagePath } from '../system/package.js';
import { checkedRequest } from './request.js';

/** Relative where the two share a folder, so that a project can move as a whole. */
function pathFrom(folder: string, path: string): string {
  if (!isAbsolute(path)) return path;
  const sharesFolder = folder.split(sep)[1] === path.split(sep)[1];
  return (sharesFolder ? relative(folder, path) || '.' : path).replaceAll(sep, '/');
}

function template(config: RunConfig, name: string, folder: string): string {
  const { usualModelKeys = [] } = domainNamed(config.domain).preprocess;
  const modelHint =
    usualModelKeys.length > 0 ? [' To state it, add to a model:', ...usualModelKeys].join('\n#   ') : '';
  const { search, harden, evaluation } = configSchema(optionsOf(config.domain, config.task)).parse({
    ...config,
    harden: {},
    evaluation: {},
  });
  const quoted = (path: string): string => JSON.stringify(pathFrom(folder, path));
  return `# yaml-language-server: $schema=${pathFrom(folder, packagePath('schemas', 'config.schema.json'))}
# Start it with "aeb start-run FILE". Paths are relative to this file.
name: ${JSON.stringify(name.slice(0, 100))}
domain: ${config.domain}${config.task ? `\ntask: ${config.task}` : ''}

# The models to break. A run detects their preprocessing and prints it.${modelHint}
models:
${config.models.map(({ path }) => `  - path: ${quoted(path)}`).join('\n')}

data:
  # Split by content into a half to search on and a held-out half.
  test: [${config.data.test.map(quoted).join(', ')}]
  # Samples to retrain on, apart from the test ones:
  # train: [train]
  # The class names in the model's order, as a file or a list:
  # labels: labels.txt

# What can happen to the model's input: a preset, or operators with their ranges.
# "aeb conditions FILE" lists and draws them.
conditions: ${JSON.stringify(config.conditions)}

# With limits, the run ends in a pass, a fail or "inconclusive", and exits 1 unless it passes.
# require:
#   maxFlipRate: 0.1

# The same seed gives the same results.
seed: ${config.seed}

search:
  # How much of a sample a change has to keep, 0 to 1. Once it is set, it holds for every change.
  # minFidelity: ${search.minFidelity}
  # Recipes in each generation.
  population: ${search.population}
  # Operators or families that would change the label in your task.
  exclude: []
  # The search ends at whichever comes first. Without them, it gets a budget that suits the samples' size.
  # generations: 20
  # queries: 30000
  # Also try random recipes at the same cost, as a control:
  # control: true
  # Begin with the recipes of an exported collection:
  # startFrom: collection

# Score the models on a fresh search, outside corruptions and a black-box attack:
# evaluation:
#   corruptions: ${evaluation?.corruptions}

# Retrain against what is found, and compare with controls. It needs data.train.
# harden:
#   rounds: ${harden?.rounds}
#   controls: [${harden?.controls.join(', ')}]
`;
}

/** Writes the `--set` keys into the text, with the values that they came to have in `config`. */
function withSettings(text: string, config: RunConfig, set: string[], folder: string): string {
  if (set.length === 0) return text;
  const document = parseDocument(text);
  const relativised = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && isAbsolute(value) ? pathFrom(folder, value) : value;
  for (const setting of set) {
    const keys = setting.split('=')[0].match(/[^.[\]\s]+/g) ?? [];
    const path = keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key));
    const value = path.reduce<unknown>((tree, key) => (tree as Record<string, unknown> | undefined)?.[key], config);
    if (value !== undefined) document.setIn(path, document.createNode(JSON.parse(JSON.stringify(value, relativised))));
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** Tries the models on the data, and writes a commented config for them. It never replaces a file. */
export async function writeConfig(source: Omit<ConfigSource, 'config'>, out: string): Promise<{ file: string }> {
  const file = resolve(out);
  const exists = new UserError(`${file} exists already. Pass another --out, or remove it first.`);
  if (await lstat(file).catch(() => null)) throw exists;
  const { config, models } = await withTaskFound(await readConfig(source), (each) =>
    withTemporaryEngine(undefined, (engine) => checkedRequest(each, engine)),
  );
  // So that the config may run the code that the caller has named here.
  await registerFoundCode(codeSettings());
  const folder = dirname(file);
  const text = withSettings(template(config, models[0].name, folder), config, source.set ?? [], folder);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw code === 'EEXIST' && syscall === 'open' ? exists : cannotWrite(file, error);
  }
  return { file };
}
