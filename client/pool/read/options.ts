import { UserError } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import type { ResultsBuilder } from '../../../core/pool/builder.js';
import { quote } from '../../../domains/files/wording.js';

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
}

/** What a reader is given, and where it puts what it finds. */
export interface Reading {
  path: string;
  options: ReadOptions;
  /** For samples whose source neither the options nor the file name. */
  fallbackSource: string;
  builder: ResultsBuilder;
  warnings: string[];
  /** The models' names in the order in which they came, by their lower case. */
  spellings: Map<string, string[]>;
}

/** Postgres holds neither NUL nor half a surrogate pair. */
function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

export function checkedName(given: string, what: string, where: string): string {
  const name = storable(given).trim().normalize('NFC');
  if (name && name.length <= LIMITS.poolNameLength) return name;
  throw new UserError(
    name
      ? `${where}: the ${what} ${quote(name)} is over ${LIMITS.poolNameLength} characters long. Shorten it.`
      : `${where}: the ${what} is empty. Fill it in.`,
  );
}

/** A model's name as it first came, whatever its letter case here. */
export function modelNamed({ spellings, warnings }: Reading, cell: string, where: string): string {
  const name = checkedName(cell, 'model', where);
  const seen = spellings.get(name.toLowerCase()) ?? [name];
  if (!seen.includes(name)) {
    seen.push(name);
    warnings.push(`${where}: ${quote(name)} is taken for the model ${quote(seen[0])}.`);
  }
  spellings.set(name.toLowerCase(), seen);
  return seen[0];
}

export interface FoundSample {
  name: string;
  source?: string;
  text?: string;
  tags?: string[];
  metric?: string;
  lowerIsBetter?: boolean;
}

/** The place of a sample in the builder. The options go before what the file says. */
export function addSample({ path, options, fallbackSource, builder }: Reading, found: FoundSample): number {
  const source = options.source ?? (found.source || fallbackSource);
  if (!builder.scales.has(source)) {
    checkedName(source, 'source', path);
    builder.scales.set(source, {
      lowerIsBetter: options.lowerIsBetter ?? found.lowerIsBetter ?? false,
      levels: options.levels ?? null,
      metric: found.metric ?? null,
    });
  }
  const text = found.text ? storable(found.text.slice(0, LIMITS.textLength)) : null;
  const tags = [...(options.tags ?? []), ...(found.tags ?? [])]
    .map((tag) => storable(tag).trim().normalize('NFC'))
    .filter(Boolean);
  return builder.sample(source, storable(found.name).normalize('NFC'), text, tags);
}
