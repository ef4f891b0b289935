import { argmax, classCount, NO_ANSWER, type Row } from '../../core/samples/scores.js';
import type { ModelSignature } from '../../core/samples/target.js';
import { holdsScores, labelOutputs } from '../../core/samples/tensors.js';
import { labelValuesOf, lastOperatorOf } from './graph.js';
import type { GraphProto } from './proto.js';

/** An output in which a model gives its class itself, beside its scores. */
export interface OwnLabel {
  output: string;
  /** What it holds for each class. Null where that is the class's place. */
  values: string[] | null;
  /** Whether a single score turns at 0.5, and not at 0. */
  isProbability: boolean;
}

/** Lifts a score above its equal, in single precision too. */
const NUDGE = 2 ** -20;

/** Null where there are several outputs of scores or of labels, since it is then unknown which belong together. */
export function findOwnLabel(graph: GraphProto, signature: ModelSignature): OwnLabel | null {
  const [scores, labels] = [signature.outputs.filter(holdsScores), labelOutputs(signature)];
  if (scores.length !== 1 || labels.length !== 1) return null;
  const values = labelValuesOf(graph, labels[0].name);
  if (!values) return null;
  return {
    output: labels[0].name,
    values: values === 'places' ? null : values,
    isProbability: /Sigmoid|Softmax/.test(lastOperatorOf(graph, scores[0].name)),
  };
}

/**
 * The scores, so arranged that the model's own label wins. They can disagree: a two-class SVC's point the other way,
 * one-against-one scores belong to pairs of classes, and a model may decide by a threshold of its own.
 */
export function agreeingWith(row: Row, label: unknown, { values, isProbability }: OwnLabel): Row {
  const own = values ? values.indexOf(String(label)) : Number(label);
  const classes = values?.length ?? classCount(row.length);
  const top = argmax(row);
  if (top === NO_ANSWER || !(own >= 0 && own < classes)) return row;
  if (classCount(row.length) !== classes) return Float32Array.from({ length: classes }, (_, i) => Number(i === own));
  if (row.length === 1) {
    const turn = isProbability ? 0.5 : 0;
    if (Number(row[0] > turn) === own) return row;
    return Float64Array.of(row[0] === turn ? turn + NUDGE : 2 * turn - row[0]);
  }
  if (top === own) return row;
  const swapped = row.slice();
  [swapped[top], swapped[own]] = [row[own], row[top]];
  if (argmax(swapped) !== own) swapped[own] += NUDGE * Math.max(1, Math.abs(row[top]));
  return swapped;
}
