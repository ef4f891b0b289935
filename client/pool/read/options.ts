import { UserError } from '../../../core/errors.js';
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
}

const MAX_NAME_LENGTH = 300;
const MAX_TEXT_LENGTH = 20_000;

/** Postgres holds neither NUL nor half a surrogate pair. */
function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}

export function checkedName(given: string, what: string, where: string): string {
  const name = storable(given).trim().normalize('NFC');
  if (name && name.length <= MAX_NAME_LENGTH) return name;
  throw new UserError(
    name
      ? `${where}: the ${what} ${quote(name)} is over ${MAX_NAME_LENGTH} characters long. Shorten it.`
      : `${where}: the ${what} is empty. Fill it in.`,
  );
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
  const text = found.text ? storable(found.text.slice(0, MAX_TEXT_LENGTH)) : null;
  const tags = [...(options.tags ?? []), ...(found.tags ?? [])].map((tag) => storable(tag).trim()).filter(Boolean);
  return builder.sample(source, storable(found.name), text, tags);
}
