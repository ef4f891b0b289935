// Logs as lm-evaluation-harness and Inspect write them, by their file names.
import { range } from '../../core/util/arrays.js';

const ITEMS = range(40);

export function lmEvalLog(day, args, scoresOf, { config = {}, summary = {}, prefix = 'results' } = {}) {
  const stamp = `2026-01-0${day}T03-04-05.678`;
  const records = ITEMS.map((id) => {
    const scores = scoresOf(id);
    return { doc_id: id, doc: { question: `Q${id}` }, filter: 'none', metrics: Object.keys(scores), ...scores };
  });
  const directions = { acc: true, perplexity: false, word_perplexity: false };
  return {
    [`samples_quiz_${stamp}.jsonl`]: records.map((record) => JSON.stringify(record)).join('\n'),
    [`${prefix}_${stamp}.json`]: JSON.stringify({
      config: { model_args: args, ...config },
      higher_is_better: { quiz: directions },
      ...summary,
    }),
  };
}

export const right = (count) => (id) => ({ acc: Number(id < count) });

export function inspectLog(day, model, count, { header = {}, scorer = 'match', input = 'Q', more = {} } = {}) {
  const samples = ITEMS.map((id) => ({
    id,
    input: `${input}${id}`,
    scores: { [scorer]: { value: id < count ? 'C' : 'I' } },
  }));
  const spec = { model, task: 'quiz', created: `2026-01-0${day}T00:00:00Z`, ...header };
  return { [`${day}_quiz.json`]: JSON.stringify({ eval: spec, samples, ...more }) };
}

export const REVISIONS = {
  ...lmEvalLog(1, 'pretrained=lab/tiny,revision=step9000', right(36)),
  ...lmEvalLog(2, { pretrained: 'lab/tiny', revision: 'step100' }, right(8)),
  ...lmEvalLog(3, 'pretrained=lab/other', right(20), { config: { model_revision: 'main' } }),
};

export const COMMITS = {
  ...lmEvalLog(1, 'pretrained=lab/tiny', right(36), { config: { model_sha: 'a'.repeat(40) } }),
  ...lmEvalLog(2, 'pretrained=lab/tiny', right(8), { config: { model_sha: 'b'.repeat(40) } }),
};

export const PASSES = {
  ...inspectLog(1, 'M', 36),
  ...inspectLog(2, 'M', 28),
  ...inspectLog(3, 'M', 8),
  ...inspectLog(4, 'N', 20),
};

export const INPUTS = {
  ...inspectLog(1, 'M', 36),
  ...inspectLog(2, 'N', 20),
  ...inspectLog(3, 'O', 40, { input: 'An easier Q' }),
};

export function perplexityLogs(metric, written) {
  const levels = Object.entries({ middle: -3, worst: -6, best: -1 });
  const logs = levels.map(([name, level], i) =>
    lmEvalLog(i + 1, `pretrained=${name}`, (id) => ({ [metric]: written(level - id / 100) })),
  );
  return Object.assign({}, ...logs);
}
