import type { ModelConfig } from '../../core/config/schema.js';
import type { Row } from '../../core/samples/scores.js';
import type { Target, TensorInfo } from '../../core/samples/target.js';
import { describeTensor, labelOutputs } from '../../core/samples/tensors.js';
import { OtherTask, UserError } from '../../core/util/errors.js';
import { quote } from '../../files/wording.js';
import { inUnitRange, sumsToOne } from '../scores.js';
import type { ModelFacts } from '../task.js';

const ONE_CLASS = 'If each sample has exactly one class and the largest score names it, set "scores" on the model';
const AS_CLASSIFIER = 'If it is a classifier, set "output" and "scores" on the model.';
const OTHER_TASKS = {
  'multi-label': [
    'scores each class on its own (multi-label)',
    `Set "task: multi-label". ${ONE_CLASS} to probabilities or logits.`,
  ],
  regression: [
    'predicts a quantity (regression)',
    'Set "task: regression". If its score does decide between classes, set "scores" on the model, to binary-logit or binary-probability for a single one.',
  ],
  detection: ['finds objects (detection)', `For pictures, set "task: detection". ${AS_CLASSIFIER}`],
  segmentation: [
    'scores many places in each sample (detection, segmentation or tagging)',
    `For pictures, set "task" to detection or segmentation. ${AS_CLASSIFIER}`,
  ],
  embedding: ['gives an embedding', 'Export it with its classification head.'],
};
type Other = keyof typeof OTHER_TASKS;

function notAClassifier(model: string, task: Other, evidence: string): UserError {
  const [does, fix] = OTHER_TASKS[task];
  return new OtherTask(task, `${model} ${does}: ${evidence}. ${fix}`);
}

const TASK_KEYS = ['problem_type', 'task', 'architectures'];
const STATED_TASKS: [RegExp, Other][] = [
  [/multi.?label/i, 'multi-label'],
  [/^regress(ion)?$|ForDepthEstimation$/i, 'regression'],
  [/^(detect|obb|pose|object.?detection)$|ForObjectDetection$/i, 'detection'],
  [/^((image|semantic|instance).)?segment(ation)?$|For\w*Segmentation$|ForTokenClassification$/i, 'segmentation'],
];

/** Refuses a model whose files name another task, unless the user has said how to read its scores. */
export function checkStatement(
  name: string,
  fields: Record<string, unknown>,
  source: string,
  given: ModelConfig,
): void {
  if (given.scores) return;
  for (const key of TASK_KEYS) {
    for (const value of [fields[key]].flat().filter((each) => typeof each === 'string')) {
      const task = STATED_TASKS.find(([pattern]) => pattern.test(value))?.[1];
      if (task) throw notAClassifier(name, task, `its ${source} gives ${quote(value)} as "${key}"`);
    }
  }
}

/** After these, scores between 0 and 1 are logits that happen to be small, or one softmax that was rounded. */
const ONE_CHOICE = /^(|Gemm|MatMul|Add|Sub|Sum|Mul|Conv|Einsum|Reduce\w+|\w+Pool|Neg|Relu|Sqrt|Softmax)$/;

/** The sizes above 1 that an output is known to have for each sample. */
const sidesOf = ({ shape }: TensorInfo): number[] => shape.slice(1).filter((size): size is number => (size ?? 0) > 1);

/** Refuses a model whose graph shows that it does not choose one class, unless the user has said how to read it. */
export function checkGraph(model: ModelFacts, output: string, given: ModelConfig): void {
  if (given.scores) return;
  const { name } = model;
  const { outputs } = model.signature;
  const scores = outputs.find((each) => each.name === output) as TensorInfo;
  const boxes = outputs.find((each) => /(^|[^a-z])b?box(es)?($|[^a-z])/i.test(each.name));
  if (boxes && !given.output) throw notAClassifier(name, 'detection', `it has the output ${describeTensor(boxes)}`);
  const its = `its output ${describeTensor(scores)}`;
  const last = model.lastOperators?.get(output) ?? '';
  const several = labelOutputs(model.signature).find(
    (each) => sidesOf(each).length > 0 && model.lastOperators?.get(each.name) !== 'TopK',
  );
  if (several && sidesOf(scores).length < 2) {
    throw notAClassifier(name, 'multi-label', `its output ${describeTensor(several)} has several labels a sample`);
  }
  // A detector gives a row for each box, and a segmenter a plane for each class.
  if (sidesOf(scores).length > 1)
    throw notAClassifier(
      name,
      scores.shape.length === 3 ? 'detection' : 'segmentation',
      `${its} is not one score for each class`,
    );
  if (model.ownLabel) return;
  // skl2onnx gives this name to the output of every regressor.
  if (last.endsWith('Regressor') || output === 'variable') {
    throw notAClassifier(name, 'regression', `${its} is a regressor's`);
  }
  // Two sigmoids may be each other's complement, which only their values show.
  if (last.endsWith('Sigmoid') && sidesOf(scores)[0] > 2) {
    throw notAClassifier(name, 'multi-label', `${its} comes from a sigmoid`);
  }
  if (/embed|pooler_output|hidden_state/i.test(output))
    throw notAClassifier(name, 'embedding', `${its} holds no classes`);
}

export function checkScoreKind(name: string, { length: width }: Row, { scores }: ModelConfig): void {
  if (!scores || scores.startsWith('binary') === (width === 1)) return;
  const fitting = width === 1 ? 'binary-logit or binary-probability' : 'logits or probabilities';
  throw new UserError(
    `"scores" is ${scores}, but ${name} gives ${width === 1 ? 'one score' : `${width} scores`} a sample. Set it to ${fitting}, or leave it out.`,
  );
}

/** Refuses scores that look like probabilities and do not add up to 1. */
export function checkOneChoice(
  model: ModelFacts,
  output: string,
  rows: Row[],
  given: Pick<ModelConfig, 'scores'>,
): void {
  if (given.scores || model.ownLabel || rows[0].length === 1 || !rows.every(inUnitRange) || rows.every(sumsToOne))
    return;
  if (model.lastOperators && ONE_CHOICE.test(model.lastOperators.get(output) ?? '')) return;
  throw notAClassifier(
    model.name,
    'multi-label',
    `the scores of "${output}" lie between 0 and 1 and do not add up to 1`,
  );
}

/** Without labels, nothing tells the logit of two classes from a quantity unless the model does. */
export function checkSingleScore(
  { ownLabel }: ModelFacts,
  target: Pick<Target, 'name' | 'output' | 'scores' | 'classNames' | 'unlabelled'>,
  given: ModelConfig,
): void {
  const { name, output, scores, classNames, unlabelled } = target;
  if (!unlabelled || given.scores) return;
  if (scores !== 'binary-logit' || ownLabel || /logit/i.test(output) || String(classNames) !== '0,1') return;
  throw new UserError(
    `${name} gives one unbounded number for each sample, and without labels that may be a quantity (regression), ` +
      'for which you set "task: regression". If its sign decides between two classes, set "scores" on the model to binary-logit.',
  );
}
