import type { Row } from '../core/samples/scores.js';
import type { Feeds } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import { OtherTask, UserError } from '../core/util/errors.js';

/** A batch's output as one row for each sample. */
export function rowsOf({ data, shape }: Feeds[string], samples: number, output: string, model: string): Row[] {
  const values = data as Row;
  const width = values.length / samples;
  const isRowPerSample = samples === 1 || shape[0] === samples;
  if (!isRowPerSample || width === 0 || (width > 1 && !shape.includes(width))) {
    const problem = `The output "${output}" of ${model} has the shape [${shape.join(', ')}], not one score for each class.`;
    const fix = 'Set "output" on the model, or "task" if it is no classifier.';
    if (shape.length < 3) throw new UserError(`${problem} ${fix}`);
    throw new OtherTask(shape.length === 3 ? 'detection' : 'segmentation', `${problem} ${fix}`);
  }
  return range(samples).map((i) => values.subarray(i * width, (i + 1) * width));
}
