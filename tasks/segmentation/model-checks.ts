// Telling a semantic segmenter from other models, some of which give maps too.
import type { ModelConfig } from '../../core/config/schema.js';
import type { TensorInfo } from '../../core/samples/target.js';
import { describeTensor, holdsScores } from '../../core/samples/tensors.js';
import { OtherTask, UserError } from '../../core/util/errors.js';
import { quote } from '../../files/wording.js';
import type { ModelFacts } from '../task.js';
import type { ScoreMap } from './score-map.js';

const WHAT_WORKS =
  'aeb judges semantic segmenters, which give each pixel a class, as DeepLab, U-Net and SegFormer do, and detectors.';

function instanceSegmenter(name: string, evidence: string): UserError {
  return new UserError(
    `${name} gives a mask for each object (instance segmentation): ${evidence}. ${WHAT_WORKS} ` +
      'Export it as a detector, or pass a Python function that joins its masks into one map of classes.',
  );
}

export function depthModel(name: string, evidence: string): UserError {
  return new UserError(
    `${name} gives a quantity for each pixel, such as its depth: ${evidence}. ${WHAT_WORKS} ` +
      'If it is the logit of one class, set "scores" on the model to binary-logit.',
  );
}

export function checkStatement(
  name: string,
  fields: Record<string, unknown>,
  source: string,
  given: ModelConfig,
): void {
  if (given.scores) return;
  for (const key of ['task', 'architectures']) {
    for (const value of [fields[key]].flat().filter((each) => typeof each === 'string')) {
      const evidence = `its ${source} gives ${quote(value)} as "${key}"`;
      // "segment" is Ultralytics' word, and a segmenter for queries is DETR's or Mask2Former's.
      if (/^segment$|instance|panoptic|Universal|DetrForSegmentation/i.test(value))
        throw instanceSegmenter(name, evidence);
      if (/depth/i.test(value)) throw depthModel(name, evidence);
    }
  }
}

/** A function or an endpoint may not state a shape. */
const couldBeMap = ({ type, shape }: TensorInfo): boolean => type !== null && (shape.length === 0 || shape.length > 2);

/** The output that holds the map. Scores go before class numbers, and an auxiliary head goes last. */
export function mapOutput({ name, signature: { outputs } }: ModelFacts, given: ModelConfig): string {
  const all = outputs.map(describeTensor).join(', ');
  if (given.output) {
    if (outputs.some((each) => each.name === given.output)) return given.output;
    throw new UserError(
      `${name} has the outputs ${all}. Set "output" on the model to the one with the map of classes.`,
    );
  }
  const maps = outputs.filter(couldBeMap);
  const hasTable = maps.some((each) => holdsScores(each) && each.shape.length === 3);
  const hasBoxes = outputs.some((each) => /(^|[^a-z])(b?box(es)?|queries)($|[^a-z])/i.test(each.name));
  if ((hasTable || hasBoxes) && maps.some(({ shape }) => shape.length === 4))
    throw instanceSegmenter(name, `it has the outputs ${all}`);
  const main = maps.filter((each) => !/aux/i.test(each.name));
  const scores = main.filter(holdsScores);
  const named = scores.find((each) => /^out$|logit|seg/i.test(each.name));
  const output = named ?? scores[0] ?? main[0] ?? outputs[0];
  if (!given.scores && /(depth|disp(arity)?)($|[^a-z])/i.test(output.name))
    throw depthModel(name, `it has the output ${describeTensor(output)}`);
  return output.name;
}

export function checkScoreKind(name: string, { channels }: ScoreMap, { scores }: ModelConfig): void {
  if (scores && scores.startsWith('binary') !== (channels === 1)) {
    const fitting = channels === 1 ? 'binary-logit or binary-probability' : 'logits or probabilities';
    throw new UserError(
      `"scores" is ${scores}, but ${name} gives ${channels === 1 ? 'one score' : `${channels} scores`} a pixel. Set it to ${fitting}, or leave it out.`,
    );
  }
}

/** For a run of another task: refuses a model of pictures that gives nothing but maps, unless the user says how to read it. */
export function refuseSegmenter({ name, signature, lastOperators }: ModelFacts, given: ModelConfig): void {
  const { inputs, outputs } = signature;
  if (given.scores || 'decoder' in given) return;
  const pictureSides = inputs[0]?.shape.slice(1).filter((side) => side !== 1 && side !== 3);
  const isMap = (output: TensorInfo): boolean => {
    const sides = output.shape.slice(1);
    if (sides.length === 2)
      return !holdsScores(output) || (sides[0] !== null && String(sides) === String(pictureSides));
    if (sides.length !== 3) return false;
    const isEnlarged = /^(Resize|Upsample|ConvTranspose)$/.test(lastOperators?.get(output.name) ?? '');
    const isFullSize = sides.filter((side) => side !== null && pictureSides?.includes(side)).length > 1;
    return isEnlarged || isFullSize || (outputs.length === 1 && sides.filter((side) => (side ?? 0) > 1).length > 1);
  };
  if (outputs.length === 0 || !outputs.every(isMap)) return;
  throw new OtherTask(
    'segmentation',
    `${name} scores each place of a picture (segmentation): its output ${describeTensor(outputs[0])} is not one score for each class. ` +
      'Set "task: segmentation". If it is a detector, set "decoder" on the model, and if it is a classifier, "output" and "scores".',
  );
}
