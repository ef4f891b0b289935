import { decompressZstd } from 'hyparquet-compressors';
import yauzl from 'yauzl';
import { messageOf, UserError } from '../../../core/errors.js';
import { count } from '../../../core/format.js';
import { formatBytes, LIMITS } from '../../../core/limits.js';
import { readHead, statFile } from '../../../domains/files/bytes.js';
import { type Fields, parseJson } from '../../../domains/files/json.js';
import { quote, quoteSome } from '../../../domains/files/wording.js';
import { fieldsOf, topicTags } from './fields.js';
import { addSample, checkedName, type Reading } from './options.js';
import { valueReader } from './values.js';

/** Correct, partly correct, incorrect, no answer. */
const GRADES = new Map([
  ['C', '1'],
  ['P', '0.5'],
  ['I', '0'],
  ['N', '0'],
]);
const ZIP_ZSTANDARD = 93;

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

/** A log of Inspect, as its JSON form holds it. A sample's epochs count as their mean. */
export function readInspect(reading: Reading, log: Fields): void {
  const { path, options, builder, warnings } = reading;
  const { model: name, task } = fieldsOf(log.eval);
  const samples = Array.isArray(log.samples) ? log.samples.map(fieldsOf) : [];
  const offered = [...new Set(samples.flatMap((sample) => [...scoresOf(sample).keys()]))];
  const metric = options.metric ?? offered[0];
  if (offered.length === 0)
    throw new UserError(`${path} has no scored samples. Run Inspect with samples logged and scored.`);
  if (!offered.includes(metric))
    throw new UserError(`${path} has no scorer ${quote(metric)}. --metric can be: ${quoteSome(offered)}.`);
  const model = builder.model(checkedName(options.model ?? String(name), 'model', path));
  const resultOf = valueReader(options.levels);
  let unscored = 0;
  for (const sample of samples) {
    const cell = String(scoresOf(sample).get(metric) ?? '');
    const value = resultOf(
      options.levels ? cell : (GRADES.get(cell) ?? cell),
      '.',
      () => `${path}, sample ${sample.id}`,
    );
    if (value === null) {
      unscored++;
      continue;
    }
    const found = { name: String(sample.id), source: String(task ?? ''), metric };
    builder.result(
      model,
      addSample(reading, { ...found, text: textOf(sample.input), tags: topicTags(fieldsOf(sample.metadata)) }),
      value,
    );
  }
  if (unscored > 0) warnings.push(`${path}: ${count(unscored)} samples have no score, and count as missing.`);
  if (options.metric === undefined && offered.length > 1)
    warnings.push(`${path}: took ${metric} of ${quoteSome(offered)}. --metric picks another.`);
}

async function memberOf(path: string, zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<Fields> {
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
  return fieldsOf(parseJson(where, text));
}

/** Inspect's own `.eval` form is a zip file, with the header and each sample as JSON members. */
export async function unpackInspect(path: string): Promise<Fields> {
  await statFile(path);
  const samples = new Map<string, Fields>();
  let header: Fields = {};
  try {
    const zip = await yauzl.openPromise(path);
    for await (const entry of zip.eachEntry()) {
      if (['header.json', '_journal/start.json'].includes(entry.fileName)) header = await memberOf(path, zip, entry);
      if (!/^samples\/.*\.json$/.test(entry.fileName)) continue;
      const { id, input, scores, metadata } = await memberOf(path, zip, entry);
      samples.set(entry.fileName, { id, input, scores, metadata });
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`${path} is truncated or damaged (${messageOf(error)}). Copy it again.`);
  }
  if (!isInspectLog(header))
    throw new UserError(`${path} is no log of Inspect: it has no header.json. Check the path.`);
  return { ...header, samples: [...samples.values()] };
}
