// The hash of a stored file says that a model is the same throughout a run. Code may load other weights, so its answers
// to a few clean samples are kept, and compared whenever it is loaded anew.
import type { FirstAnswers } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { inUnitRange, sumsToOne } from '../../tasks/scores.js';
import type { Output } from '../../tasks/task.js';

export const COMPARED_SAMPLES = 6;
const KEPT_VALUES = 32;
const LEAST_CHANCE = 1e-6;
/** Of the largest value. Far above the rounding of another CPU, and below what any retraining does. */
const TOLERANCE = 0.003;

/** Its values, or for a large tensor the means of its stretches. */
function summaryOf(data: ArrayLike<number | bigint | string>): number[] {
  const parts = Math.min(KEPT_VALUES, data.length);
  return range(parts).map((part) => {
    const [from, to] = [part, part + 1].map((each) => Math.floor((each * data.length) / parts));
    let total = 0;
    for (let i = from; i < to; i++) total += Number(data[i]);
    return Number.isFinite(total) ? total / (to - from) : 0;
  });
}

/** A detector's faint boxes come and go with rounding, so it is known by its best scores. */
function summariesOf(output: Output): number[][] {
  if (ArrayBuffer.isView(output)) {
    // Two confident models differ only in their small probabilities.
    const areChances = output.length > 1 && inUnitRange(output) && sumsToOne(output);
    return [summaryOf(areChances ? output.map((each) => Math.log(each + LEAST_CHANCE)) : output)];
  }
  const { boxes, scores } = output.tensors;
  if (!boxes || !scores) return Object.values(output.tensors).map(({ data }) => summaryOf(data));
  const best = Float64Array.from(scores.data as ArrayLike<number>, Number)
    .sort()
    .reverse();
  return [range(8).map((place) => best[place] || 0)];
}

export const firstAnswersOf = (outputs: Output[]): FirstAnswers => outputs.flatMap(summariesOf);

export function checkSameAnswers(name: string, first: FirstAnswers, now: FirstAnswers): void {
  const isAlike = (values: number[], place: number): boolean => {
    const allowed = TOLERANCE * Math.max(...values.map(Math.abs));
    return values.length === now[place]?.length && values.every((each, i) => Math.abs(each - now[place][i]) <= allowed);
  };
  if (first.length === now.length && first.every(isAlike)) return;
  throw new UserError(
    `${name} answers clean samples otherwise than when the run began, so its weights, code or libraries have changed, ` +
      'and the results of two versions must not mix. Put that version back and retry the run, or start a new one.',
  );
}
