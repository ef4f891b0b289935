import { basename, dirname, join } from 'node:path';
import { isFile } from '../../../compute/files.js';
import { UserError } from '../../../core/errors.js';
import { type Fields, readJson, readJsonLines } from '../../../domains/files/json.js';
import { quote, quoteSome } from '../../../domains/files/wording.js';
import { fieldsOf, topicTags } from './fields.js';
import { addSample, checkedName, type Reading } from './options.js';

const LOG_NAME = /^samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl/;
const TEXT_FIELDS = ['question', 'Question', 'problem', 'query', 'prompt', 'goal', 'sentence', 'ctx', 'input', 'text'];

export function isLmEvalRecord(fields: Fields): boolean {
  return 'doc_id' in fields && ('resps' in fields || 'filtered_resps' in fields || 'doc' in fields);
}

/** Older logs do not list their metrics. Those that are no number for one sample, such as BLEU, cannot be pooled. */
function metricsOf(fields: Fields): string[] {
  const listed = Array.isArray(fields.metrics)
    ? fields.metrics.map(String)
    : Object.keys(fields).filter((key) => !['doc_id', 'target'].includes(key));
  return listed.filter((key) => ['number', 'boolean'].includes(typeof fields[key]));
}

function textOf({ doc, arguments: requests }: Fields): string | undefined {
  const prompt = fieldsOf(fieldsOf(requests).gen_args_0).arg_0;
  return [...TEXT_FIELDS.map((key) => fieldsOf(doc)[key]), prompt].find((text) => typeof text === 'string');
}

function modelIn(summary: Fields): string | undefined {
  const stated = /(?:^|,)(?:pretrained|model)=([^,]+)/.exec(String(fieldsOf(summary.config).model_args))?.[1];
  return typeof summary.model_name === 'string' && summary.model_name ? summary.model_name : stated;
}

/** A log of `lm_eval --log_samples`. Only the summary beside it names the model, and says which way a metric points. */
export async function readLmEval(reading: Reading): Promise<void> {
  const { path, options, builder } = reading;
  const [, task, time] = LOG_NAME.exec(basename(path)) ?? [];
  const summaryPath = join(dirname(path), `results_${time}.json`);
  const summary = time && (await isFile(summaryPath)) ? fieldsOf(await readJson(summaryPath)) : {};
  const name = options.model ?? modelIn(summary);
  if (name === undefined) {
    throw new UserError(
      `${path} does not name its model. Pass --model, or keep the harness's results_*.json beside it.`,
    );
  }
  const model = builder.model(checkedName(name, 'model', path));
  const directions = fieldsOf(fieldsOf(summary.higher_is_better)[task]);
  let [metric, filter]: (string | undefined)[] = options.metric?.split(',') ?? [];
  const offered = new Set<string>();
  const before = builder.given;
  for await (const { fields } of readJsonLines(path)) {
    const own = String(fields.filter ?? 'none');
    const metrics = metricsOf(fields);
    for (const each of metrics) offered.add(`${each},${own}`);
    metric ??= metrics[0];
    filter ??= own;
    if (own !== filter || !metrics.includes(metric)) continue;
    const sample = addSample(reading, {
      name: String(fields.doc_id),
      source: task,
      text: textOf(fields),
      tags: topicTags(fieldsOf(fields.doc)),
      metric: `${metric},${filter}`,
      lowerIsBetter: directions[metric] === false,
    });
    builder.result(model, sample, Number(fields[metric]));
  }
  if (builder.given === before) {
    const wanted = options.metric ? `the metric ${quote(options.metric)}` : 'a metric that is one number';
    throw new UserError(
      `No sample of ${path} has ${wanted}. --metric can be: ${quoteSome([...offered]) || 'nothing here'}.`,
    );
  }
  if (options.metric === undefined && offered.size > 1) {
    reading.warnings.push(`${path}: took ${metric},${filter} of ${quoteSome([...offered])}. --metric picks another.`);
  }
}
