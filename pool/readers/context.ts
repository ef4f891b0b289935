import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import type { Charset } from '../../files/charset.js';
import { quote } from '../../files/wording.js';
import { ResultsBuilder } from '../results/builder.js';
import { modelName, sampleName } from '../results/names.js';
import { areSameScale, describeScale } from '../results/results.js';

export interface ReadOptions {
  /** The benchmark that the samples belong to. Default: what the file says, else the file's name. */
  source?: string;
  /** Given to every sample. */
  tags?: string[];
  /** The column, lm-evaluation-harness metric or Inspect scorer that holds the result. */
  metric?: string;
  lowerIsBetter?: boolean;
  /** The words of an ordinal scale, the worst first. */
  levels?: string[];
  /** The model, for a file that does not name it. */
  model?: string;
  /** Which column plays a role, as in `{ model: 'llm', sample: 'qid' }`. */
  columns?: Record<string, string>;
  /** Default: told from the header. */
  layout?: 'wide' | 'long' | 'votes';
  /** Of the text files, as in `windows-1252`. Default: UTF-8. */
  encoding?: string;
}

export function charsetFor({ encoding }: Pick<ReadOptions, 'encoding'>): Charset {
  return { name: encoding, setting: '--encoding' };
}

/** What a reader is given, and where it puts what it finds. */
export interface ReadContext {
  path: string;
  options: ReadOptions;
  /** For samples whose source neither the options nor the file name. */
  fallbackSource: string;
  builder: ResultsBuilder;
  warnings: string[];
  /** The models' names in the order in which they came, by their lower case. */
  spellings: Map<string, string[]>;
  /** The first commit of each model that has one. */
  commits: Map<string, string>;
}

export function newReadContext(options: ReadOptions): Omit<ReadContext, 'path' | 'fallbackSource'> {
  return { options, builder: new ResultsBuilder(), warnings: [], spellings: new Map(), commits: new Map() };
}

/** Postgres holds neither NUL nor half a surrogate pair. */
function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

export function checkedName(given: string, what: string, where: string): string {
  const name = storable(given).replaceAll('\x1f', ' ').trim().normalize('NFC');
  if (name && name.length <= LIMITS.poolNameLength) return name;
  throw new UserError(
    name
      ? `${where}: the ${what} ${quote(name)} is over ${LIMITS.poolNameLength} characters long. Shorten it.`
      : `${where}: the ${what} is empty. Fill it in.`,
  );
}

/** A model's name as it first came, whatever its letter case here. */
export function modelNamed({ spellings, warnings }: ReadContext, cell: string, where: string): string {
  const name = checkedName(cell, 'model', where);
  const seen = spellings.get(name.toLowerCase()) ?? [name];
  if (!seen.includes(name)) {
    seen.push(name);
    warnings.push(`${where}: ${quote(name)} is taken for the model ${quote(seen[0])}.`);
  }
  spellings.set(name.toLowerCase(), seen);
  return seen[0];
}

/** The place in the builder of the model of a harness's log. */
export function addLoggedModel({ path, builder, commits }: ReadContext, given: string, commit?: string): number {
  const name = checkedName(given, 'model', path);
  if (commit && !commits.has(name)) commits.set(name, commit);
  return builder.model(modelName(name, commit, commits.get(name)));
}

interface FoundSample {
  name: string;
  source?: string;
  text?: string;
  /** Another text under the same name is another sample. */
  isOwnText?: boolean;
  tags?: string[];
  metric?: string;
  lowerIsBetter?: boolean;
  /** Then higher is better, whatever the options say of the perplexity that it stands for. */
  isLogLikelihood?: boolean;
}

/** The place of a sample in the builder. The options go before what the file says. */
export function addSample({ path, options, fallbackSource, builder }: ReadContext, found: FoundSample): number {
  const source = options.source ?? (found.source || fallbackSource);
  const scale = {
    lowerIsBetter: found.isLogLikelihood ? false : (options.lowerIsBetter ?? found.lowerIsBetter ?? false),
    levels: options.levels ?? null,
    metric: found.metric ?? null,
  };
  const known = builder.scales.get(source);
  if (!known) checkedName(source, 'source', path);
  else if (
    (known.metric !== scale.metric || known.lowerIsBetter !== scale.lowerIsBetter) &&
    !areSameScale(known, scale)
  ) {
    throw new UserError(
      `${path} scores "${source}" by ${describeScale(scale)}, and an earlier file by ${describeScale(known)}. ` +
        'Pick with --metric one that all the files have, or take them apart.',
    );
  }
  if (!known || (scale.metric && !known.metric)) builder.scales.set(source, scale);
  const text = found.text ? storable(found.text.slice(0, LIMITS.textLength)) : null;
  const tags = [...(options.tags ?? []), ...(found.tags ?? [])]
    .map((tag) => storable(tag).trim().normalize('NFC'))
    .filter(Boolean);
  const name = storable(found.name).normalize('NFC');
  return builder.sample(
    source,
    found.isOwnText ? sampleName(name, text, builder.textOf(source, name)) : name,
    text,
    tags,
  );
}
