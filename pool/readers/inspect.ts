import { basename } from 'node:path';
import { decompressZstd } from 'hyparquet-compressors';
import yauzl from 'yauzl';
import { formatBytes, LIMITS } from '../../core/config/limits.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import { readHead, statFile } from '../../files/bytes.js';
import type { Fields } from '../../files/json.js';
import { quote, quoteSome } from '../../files/wording.js';
import { withSettings } from '../results/names.js';
import type { HarnessRun } from '../results/results.js';
import { addLoggedModel, addSample, type ReadContext } from './context.js';
import { fieldsOf, modelSettings, topicTags } from './fields.js';
import { parseLog } from './log-json.js';
import { valueReader } from './values.js';

/** Correct, partly correct, incorrect, no answer. */
const GRADES = new Map([
  ['C', '1'],
  ['P', '0.5'],
  ['I', '0'],
  ['N', '0'],
]);
const ZIP_ZSTANDARD = 93;

const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);

export function isInspectLog(log: unknown): log is Fields {
  return 'model' in fieldsOf(fieldsOf(log).eval);
}

/** By scorer, and as `scorer.key` where a scorer gives several values. */
function scoresOf(sample: Fields): Map<string, unknown> {
  const entries = Object.entries(fieldsOf(sample.scores)).flatMap(([scorer, score]): [string, unknown][] => {
    const { value } = fieldsOf(score);
    if (typeof value !== 'object' || value === null) return [[scorer, value]];
    return Object.entries(fieldsOf(value)).map(([key, each]) => [`${scorer}.${key}`, each]);
  });
  return new Map(entries);
}

/** An input is a text, or chat messages whose content is a text or a list of parts. */
function textOf(input: unknown): string {
  if (typeof input === 'string') return input;
  if (Array.isArray(input)) return input.map(textOf).filter(Boolean).join('\n');
  const { role, content, text } = fieldsOf(input);
  return role === 'system' || (content ?? text) === undefined ? '' : textOf(content ?? text);
}

/** With all that can change the model's answers. */
function modelIn({ model, model_args, model_generate_config, solver, solver_args }: Fields): string {
  const settings = modelSettings({ ...fieldsOf(model_args), ...fieldsOf(model_generate_config) });
  return withSettings(String(model), { ...settings, solver, solver_args });
}

/** With all that can change what is asked, or how the scorer judges it. */
function sourceIn(
  { task, task_args, task_args_passed, task_version, scorers, model_roles }: Fields,
  metric: string,
): string {
  if (!task) return '';
  const scorer = listOf(scorers).find(({ name }) => `${metric}.`.startsWith(`${name}.`));
  const roles = Object.entries(fieldsOf(model_roles)).map(([role, own]) => [role, fieldsOf(own).model ?? own]);
  return withSettings(String(task), {
    task_version: task_version || null,
    scorer_options: scorer?.options,
    ...Object.fromEntries(roles),
    ...fieldsOf(task_args),
    ...fieldsOf(task_args_passed),
  });
}

/** The samples' scores over their epochs, where the task asks for another reducer than the mean, as for pass@k. */
function reductionIn(log: Fields, metric: string): { name: string; scores: Map<string, unknown> } | undefined {
  const found = listOf(log.reductions).find(({ scorer }) => `${metric}.`.startsWith(`${scorer}.`));
  const { epochs, epochs_reducer: reducers } = fieldsOf(fieldsOf(log.eval).config);
  const reducer = found?.reducer ?? [reducers].flat()[0] ?? 'mean';
  if (!found || reducer === 'mean' || !(Number(epochs) > 1)) return undefined;
  const scores = listOf(found.samples).map((score): [string, unknown] => [
    String(score.sample_id),
    scoresOf({ scores: { [String(found.scorer)]: score } }).get(metric),
  ]);
  return { name: `${metric},${reducer} of ${epochs}`, scores: new Map(scores) };
}

/** A log of Inspect, as its JSON form holds it. */
export function readInspect(context: ReadContext, log: Fields): HarnessRun {
  const { path, options, builder, warnings } = context;
  const header = fieldsOf(log.eval);
  const samples = listOf(log.samples);
  const offered = [...new Set(samples.flatMap((sample) => [...scoresOf(sample).keys()]))];
  const metric = options.metric ?? offered[0];
  if (offered.length === 0)
    throw new UserError(`${path} has no scored samples. Run Inspect with samples logged and scored.`);
  if (!offered.includes(metric))
    throw new UserError(`${path} has no scorer ${quote(metric)}. --metric can be: ${quoteSome(offered)}.`);
  const model = addLoggedModel(context, options.model ?? modelIn(header));
  const [source, reduction] = [sourceIn(header, metric), reductionIn(log, metric)];
  const resultOf = valueReader(options.levels);
  let unscored = 0;
  for (const sample of samples) {
    const cell = String((reduction ? reduction.scores.get(String(sample.id)) : scoresOf(sample).get(metric)) ?? '');
    const value = resultOf(
      options.levels ? cell : (GRADES.get(cell) ?? cell),
      '.',
      () => `${path}, sample ${sample.id}`,
    );
    if (value === null) {
      unscored++;
      continue;
    }
    const found = { name: String(sample.id), source, metric: reduction?.name ?? metric, isOwnText: true };
    builder.result(
      model,
      addSample(context, { ...found, text: textOf(sample.input), tags: topicTags(fieldsOf(sample.metadata)) }),
      value,
    );
  }
  if (unscored > 0) warnings.push(`${path}: ${count(unscored)} samples have no score, and count as missing.`);
  if (options.metric === undefined && offered.length > 1)
    warnings.push(`${path}: took ${metric} of ${quoteSome(offered)}. --metric picks another.`);
  const stamp = header.created ? [header.task, header.task_id, header.created] : basename(path);
  return { id: hashOf(stamp).slice(0, 16), hasOwnTexts: true };
}

async function memberOf(path: string, zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<unknown> {
  const where = `${entry.fileName} in ${path}`;
  if (entry.uncompressedSize > LIMITS.jsonBytes) {
    throw new UserError(`${where} is larger than the limit of ${formatBytes(LIMITS.jsonBytes)}. Log less of a sample.`);
  }
  const isZstandard = entry.compressionMethod === ZIP_ZSTANDARD;
  const bytes = await readHead(
    await zip.openReadStreamPromise(entry, isZstandard ? { decodeFileData: false } : {}),
    LIMITS.jsonBytes,
  );
  const text = Buffer.from(
    isZstandard ? decompressZstd(bytes, new Uint8Array(entry.uncompressedSize)) : bytes,
  ).toString();
  return parseLog(where, text);
}

/** Inspect's own `.eval` form is a zip file, with the header and each sample as JSON members. */
export async function unpackInspect(path: string): Promise<Fields> {
  await statFile(path);
  const samples = new Map<string, Fields>();
  let [header, reductions]: unknown[] = [];
  try {
    const zip = await yauzl.openPromise(path);
    for await (const entry of zip.eachEntry()) {
      if (['header.json', '_journal/start.json'].includes(entry.fileName)) header = await memberOf(path, zip, entry);
      if (entry.fileName === 'reductions.json') reductions = await memberOf(path, zip, entry);
      if (!/^samples\/.*\.json$/.test(entry.fileName)) continue;
      const { id, input, scores, metadata } = fieldsOf(await memberOf(path, zip, entry));
      samples.set(entry.fileName, { id, input, scores, metadata });
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`${path} is truncated or damaged (${messageOf(error)}). Copy it again.`);
  }
  if (!isInspectLog(header))
    throw new UserError(`${path} is no log of Inspect: it has no header.json. Check the path.`);
  return { ...header, reductions, samples: [...samples.values()] };
}
