import { basename } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { Fields } from '../../files/json.js';
import { quote, quoteSome } from '../../files/wording.js';
import { type HarnessRun, isLogLikelihood } from '../results/results.js';
import { addLoggedModel, addSample, type ReadContext } from './context.js';
import { fieldsOf, topicTags } from './fields.js';
import { commitIn, modelIn, sourceIn, summaryBeside } from './lm-eval-summary.js';
import { readLogLines } from './log-json.js';

const LOG_NAME = /^samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl/;
const TEXT_FIELDS = ['question', 'Question', 'problem', 'query', 'prompt', 'goal', 'sentence', 'ctx', 'input', 'text'];

export function isLmEvalRecord(fields: Fields): boolean {
  return 'doc_id' in fields && ('resps' in fields || 'filtered_resps' in fields || 'doc' in fields);
}

/** Nothing for a metric that is no number for one sample, such as BLEU. */
function resultOf(fields: Fields, metric: string): number | undefined {
  const value = fields[metric];
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  // A text's log-likelihood and its length, in words or bytes.
  const [total, length] = Array.isArray(value) ? value : [];
  return isLogLikelihood(metric, total) && length > 0 ? total / length : undefined;
}

/** Older logs do not list their metrics. */
function metricsOf(fields: Fields, orMissing = false): string[] {
  const listed = Array.isArray(fields.metrics)
    ? fields.metrics.map(String)
    : Object.keys(fields).filter((key) => !['doc_id', 'target'].includes(key));
  return listed.filter((key) => Number.isFinite(resultOf(fields, key)) || (orMissing && fields[key] === null));
}

function textIn(texts: unknown[]): string | undefined {
  return texts.find((text) => typeof text === 'string');
}

/** A log of `lm_eval --log_samples`. Only the summary beside it names the model, and says which way a metric points. */
export async function readLmEval(context: ReadContext): Promise<HarnessRun> {
  const { path, options, builder } = context;
  const [, task, time] = LOG_NAME.exec(basename(path)) ?? [];
  const summary = time ? await summaryBeside(context, time) : {};
  const name = options.model ?? modelIn(summary);
  if (name === undefined) {
    throw new UserError(
      `${path} does not name its model. Pass --model, or keep the harness's results_*.json beside it.`,
    );
  }
  const commit = options.model === undefined ? commitIn(summary) : undefined;
  const model = addLoggedModel(context, name, commit);
  const source = task && sourceIn(summary, task);
  const harnessRun = { id: hashOf([task, time ?? basename(path)]).slice(0, 16), commit, hasOwnTexts: true };
  const directions = fieldsOf(fieldsOf(summary.higher_is_better)[task]);
  let [metric, filter]: (string | undefined)[] = options.metric?.split(',') ?? [];
  const offered = new Set<string>();
  const before = builder.given;
  const seen = new Set<string>();
  for await (const fields of readLogLines(context)) {
    seen.add(String(fields.doc_id));
    const own = String(fields.filter ?? 'none');
    const metrics = metricsOf(fields);
    for (const each of metrics) offered.add(`${each},${own}`);
    metric ??= metricsOf(fields, true)[0];
    filter ??= own;
    if (own !== filter || !metrics.includes(metric)) continue;
    const result = resultOf(fields, metric) as number;
    const ownText = textIn(TEXT_FIELDS.map((key) => fieldsOf(fields.doc)[key]));
    harnessRun.hasOwnTexts &&= ownText !== undefined;
    const sample = addSample(context, {
      name: String(fields.doc_id),
      source,
      text: ownText ?? textIn([fieldsOf(fieldsOf(fields.arguments).gen_args_0).arg_0]),
      isOwnText: ownText !== undefined,
      tags: topicTags(fieldsOf(fields.doc)),
      metric: `${metric},${filter}`,
      lowerIsBetter: directions[metric] === false,
      isLogLikelihood: isLogLikelihood(metric, result),
    });
    builder.result(model, sample, result);
  }
  if (builder.given === before) {
    const wanted = options.metric ? `the metric ${quote(options.metric)}` : 'a metric that is one number';
    throw new UserError(
      `No sample of ${path} has ${wanted}. --metric can be: ${quoteSome([...offered]) || 'nothing here'}.`,
    );
  }
  const unscored = seen.size - (builder.given - before);
  if (unscored > 0)
    context.warnings.push(
      `${path}: ${count(unscored)} samples have no finite ${metric},${filter}, and count as missing.`,
    );
  if (options.metric === undefined && offered.size > 1) {
    context.warnings.push(`${path}: took ${metric},${filter} of ${quoteSome([...offered])}. --metric picks another.`);
  }
  return harnessRun;
}
