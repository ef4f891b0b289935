import { basename, join } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { statPath } from '../../files/bytes.js';
import { isJsonLines, parseJson } from '../../files/json.js';
import { walkFiles } from '../../files/walk.js';
import type { HarnessRun, Results } from '../results/results.js';
import { newReadContext, type ReadContext, type ReadOptions } from './context.js';
import { isInspectLog, readInspect, unpackInspect } from './inspect.js';
import { isLmEvalRecord, readLmEval } from './lm-eval.js';
import { parseLog, readLogLines, readLogText } from './log-json.js';
import { readResultsTable } from './tables.js';

export interface ReadResults {
  results: Results;
  warnings: string[];
  /** If all of it comes from one log of a harness. */
  harnessRun?: HarnessRun;
}

const RESULT_FILE = /\.((csv|tsv|jsonl|ndjson|json)(\.gz)?|eval|parquet)$/i;
/** What the harnesses write beside their samples. */
const SUMMARY_FILE = /^(results_.*|.*_\d{4}-\d\d-\d\dT[\d.-]+|logs|listing|eval-set)\.json$/;

export function stemOf(path: string): string {
  return basename(path)
    .replace(/(\.\w+)?(\.gz)?$/i, '')
    .normalize('NFC');
}

/** A folder stands for the files of results in it. */
export async function resultFiles(path: string): Promise<string[]> {
  if (!(await statPath(path)).isDirectory()) return [path];
  const files: string[] = [];
  for await (const name of walkFiles(path)) {
    if (RESULT_FILE.test(name) && !SUMMARY_FILE.test(basename(name))) files.push(join(path, name));
  }
  if (files.length === 0)
    throw new UserError(`${path} holds no CSV, TSV, JSONL, JSON, Parquet or .eval file. Check the path.`);
  return files;
}

async function readFile(context: ReadContext): Promise<HarnessRun | undefined> {
  const { path } = context;
  if (/\.eval$/i.test(path)) return readInspect(context, await unpackInspect(path));
  if (/\.json(\.gz)?$/i.test(path)) {
    const text = await readLogText(context);
    const log = parseLog(path, text);
    if (isInspectLog(log)) return readInspect(context, log);
    if (!Array.isArray(log)) {
      throw new UserError(
        `${path} is neither a log of Inspect nor a list of results. Of lm-evaluation-harness, pass the samples_*.jsonl files.`,
      );
    }
    await readResultsTable(context, parseJson(path, text) as unknown[]);
    return;
  }
  if (isJsonLines(path)) {
    for await (const fields of readLogLines(context)) {
      if (isLmEvalRecord(fields)) return readLmEval(context);
      break;
    }
  }
  await readResultsTable(context);
}

/** Reads files of any of the known kinds into one set of results. */
export async function readFiles(paths: string[], options: ReadOptions, fallbackSource?: string): Promise<ReadResults> {
  const shared = newReadContext(options);
  const { builder, warnings } = shared;
  const harnessRuns: (HarnessRun | undefined)[] = [];
  for (const given of paths) {
    for (const path of await resultFiles(given)) {
      const before = builder.given + builder.voteCount;
      harnessRuns.push(await readFile({ ...shared, path, fallbackSource: fallbackSource ?? stemOf(path) }));
      if (builder.given + builder.voteCount === before) {
        throw new UserError(`${path} holds no results. It needs a row for each model, each result or each vote.`);
      }
    }
  }
  const results = builder.build();
  const repeats = builder.given - results.cells.value.length;
  if (repeats > 0) warnings.push(`${count(repeats)} results repeat a model and a sample. Repeats count as their mean.`);
  return { results, warnings, harnessRun: harnessRuns.length === 1 ? harnessRuns[0] : undefined };
}
