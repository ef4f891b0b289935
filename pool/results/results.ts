import { range } from '../../core/util/arrays.js';

export interface PoolSample {
  source: string;
  name: string;
  text: string | null;
  tags: string[];
}

/** How a source's values are read. */
export interface Scale {
  lowerIsBetter: boolean;
  /** The words of an ordinal scale, the worst first. A value is a place among them. */
  levels: string[] | null;
  /** What a harness measured, where it says so. */
  metric: string | null;
}

export function describeScale({ lowerIsBetter, levels, metric }: Scale): string {
  const what = levels ? `the levels ${levels.join(', ')}` : (metric ?? 'numbers');
  return `${what} (${lowerIsBetter ? 'lower' : 'higher'} is better)`;
}

/** A table names no metric, and so goes with any. */
export function areSameScale(a: Scale, b: Scale): boolean {
  const described = (own: Scale, other: Scale): string => describeScale({ ...own, metric: own.metric ?? other.metric });
  return described(a, b) === described(b, a);
}

/** lm-evaluation-harness's perplexities are, for one sample, log-likelihoods, of which the higher is better. */
export function isLogLikelihood(metric: string | null, value: number): boolean {
  return /^((word_|byte_)?perplexity|bits_per_byte)(,|$)/.test(metric ?? '') && value <= 0;
}

/** One log of an evaluation harness: one model on one benchmark. */
export interface HarnessRun {
  /** The same for a copy of the log. */
  id: string;
  /** Of the model's weights, where the log has it. */
  commit?: string;
  /** Whether its texts are the samples' own, and no prompts made for this model. */
  hasOwnTexts: boolean;
}

/** `sample`, `left` and `right` are places in the lists of the `Results`. */
export interface Vote {
  sample: number;
  left: number;
  right: number;
  /** 1 if the left model won, 0.5 for a tie, 0 if it lost. */
  outcome: number;
  voter: string | null;
  /** That of the randomised response which gave `outcome`; null for a public vote. */
  epsilon: number | null;
}

/** A sparse matrix. The results of sample `j` lie from `start[j]` up to `start[j + 1]`, in the order of the models. */
export interface Cells {
  start: Uint32Array;
  model: Uint32Array;
  value: Float64Array;
}

export interface Results {
  models: string[];
  samples: PoolSample[];
  scales: Map<string, Scale>;
  cells: Cells;
  votes: Vote[];
}

/** One model's results, by the places of their samples. */
export interface ModelRow {
  samples: number[];
  values: number[];
}

export const sampleCount = ({ start }: Cells): number => start.length - 1;

/** The results of a model that met a sample several times become their mean. */
export function cellsOf(rows: ModelRow[], samples: number): Cells {
  const start = new Uint32Array(samples + 1);
  const repeats = new Uint32Array(samples);
  const lastModel = new Int32Array(samples).fill(-1);
  for (const [model, row] of rows.entries()) {
    for (const sample of row.samples) {
      if (lastModel[sample] !== model) start[sample + 1]++;
      lastModel[sample] = model;
    }
  }
  for (let j = 0; j < samples; j++) start[j + 1] += start[j];
  const cells = { start, model: new Uint32Array(start[samples]), value: new Float64Array(start[samples]) };
  const end = start.slice();
  for (const [model, row] of rows.entries()) {
    for (let i = 0; i < row.samples.length; i++) {
      const sample = row.samples[i];
      if (end[sample] === start[sample] || cells.model[end[sample] - 1] !== model) {
        cells.model[end[sample]++] = model;
        repeats[sample] = 0;
      }
      const at = end[sample] - 1;
      cells.value[at] += (row.values[i] - cells.value[at]) / ++repeats[sample];
    }
  }
  return cells;
}

export function rowsOf(cells: Cells, models: number): ModelRow[] {
  const rows = range(models).map((): ModelRow => ({ samples: [], values: [] }));
  for (let j = 0; j < sampleCount(cells); j++) {
    for (let at = cells.start[j]; at < cells.start[j + 1]; at++) {
      rows[cells.model[at]].samples.push(j);
      rows[cells.model[at]].values.push(cells.value[at]);
    }
  }
  return rows;
}

function placesIn(kept: number[], total: number): Int32Array {
  const places = new Int32Array(total).fill(-1);
  for (const [place, old] of kept.entries()) places[old] = place;
  return places;
}

/** The part of the results that concerns these samples and models, both given in rising order. */
export function subsetOf(results: Results, samples: number[], models = range(results.models.length)): Results {
  if (samples.length === results.samples.length && models.length === results.models.length) return results;
  const modelPlace = placesIn(models, results.models.length);
  const samplePlace = placesIn(samples, results.samples.length);
  const old = results.cells;
  const start = new Uint32Array(samples.length + 1);
  const [model, value] = [new Uint32Array(old.model.length), new Float64Array(old.model.length)];
  let size = 0;
  for (const [j, sample] of samples.entries()) {
    for (let at = old.start[sample]; at < old.start[sample + 1]; at++) {
      if (modelPlace[old.model[at]] < 0) continue;
      model[size] = modelPlace[old.model[at]];
      value[size++] = old.value[at];
    }
    start[j + 1] = size;
  }
  return {
    models: models.map((i) => results.models[i]),
    samples: samples.map((j) => results.samples[j]),
    scales: results.scales,
    cells: { start, model: model.slice(0, size), value: value.slice(0, size) },
    votes: results.votes
      .map((vote) => ({
        ...vote,
        sample: samplePlace[vote.sample],
        left: modelPlace[vote.left],
        right: modelPlace[vote.right],
      }))
      .filter(({ sample, left, right }) => sample >= 0 && left >= 0 && right >= 0),
  };
}

/** Each model's number of results and votes. */
export function countsOf({ models, cells, votes }: Results): number[] {
  const counts = models.map(() => 0);
  for (const model of cells.model) counts[model]++;
  for (const { left, right } of votes) {
    counts[left]++;
    counts[right]++;
  }
  return counts;
}

export function scaleOf({ scales, samples }: Results, sample: number): Scale {
  return scales.get(samples[sample].source) ?? { lowerIsBetter: false, levels: null, metric: null };
}

/** Whether every value is a share from 0 to 1, as right-or-wrong and graded results are. */
export function areShares(results: Results): boolean {
  return (
    results.samples.every((_, j) => !scaleOf(results, j).levels) &&
    results.cells.value.every((value) => value >= 0 && value <= 1)
  );
}

/** The values from 0 to 1, higher being better. A source with values outside that range is scaled by its extremes. */
export function sharesOf(results: Results): Cells {
  const { start, value } = results.cells;
  const extremes = new Map<string, { low: number; high: number }>();
  const own = results.samples.map(({ source }, j) => {
    const found = extremes.get(source) ?? { low: Infinity, high: -Infinity };
    extremes.set(source, found);
    for (let at = start[j]; at < start[j + 1]; at++) {
      if (value[at] < found.low) found.low = value[at];
      if (value[at] > found.high) found.high = value[at];
    }
    return found;
  });
  const shares = new Float64Array(value.length);
  for (const [j, { low, high }] of own.entries()) {
    const [from, width] = low >= 0 && high <= 1 ? [0, 1] : [low, high - low || 1];
    const { lowerIsBetter } = scaleOf(results, j);
    for (let at = start[j]; at < start[j + 1]; at++) {
      shares[at] = lowerIsBetter ? 1 - (value[at] - from) / width : (value[at] - from) / width;
    }
  }
  return { ...results.cells, value: shares };
}
