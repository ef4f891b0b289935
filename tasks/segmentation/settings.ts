import { z } from 'zod';
import { suggest } from '../../core/config/check.js';
import type { CleanResults } from '../../core/samples/target.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { quote } from '../../files/wording.js';
import { finder, isInteger } from '../class-names.js';
import { pooled, type Scored, totalsOf } from './confusion.js';
import { IGNORED, MOST_CLASSES } from './mask.js';
import type { Regions } from './truth.js';

const share = z.number().gt(0).lt(1);
const label = z
  .number()
  .int()
  .min(0)
  .max(MOST_CLASSES - 1);

/** Keys of `data` that say how a mask is read. */
export const maskOptions = z.object({
  /** The values of pixels that are not judged. Default: 255, unless the masks are black and white. */
  ignore: z.union([z.number().int().min(0), z.array(z.number().int().min(0)), z.null()]).optional(),
  /** For masks in colour: each class's `[red, green, blue]`, in the order of the classes. */
  colours: z
    .array(z.array(z.number().int().min(0).max(255)).length(3))
    .min(2)
    .optional(),
  /** The folder of masks, where it is not found beside the pictures. */
  masks: z.string().optional().meta({ path: true }),
});

/** Keys of `data` that say how an answer is judged. */
export const dataOptions = z.object({
  /** The least IoU at which a region is found. */
  minIou: share.default(0.5),
  /** The least share of a picture over which a class that is not in it is a false alarm. */
  minArea: share.default(0.005),
  /** The model's class, by name or number, for a class of the data. Null leaves the class out. */
  classMap: z.record(z.string(), z.union([z.string(), label, z.null()])).optional(),
  /** The model's class that is no region, or null for none. Once the settings are fitted it is never a name. */
  background: z.union([z.string(), label, z.null()]).optional(),
});

export const MAP_KINDS = ['logits', 'probabilities', 'classes'] as const;
export type MapKind = (typeof MAP_KINDS)[number];

export const settingsSchema = dataOptions.extend({
  /** What the output holds. Until it is known, each output's values tell. */
  scores: z.enum(MAP_KINDS).optional(),
  /** The model's classes that the data has no labels for, and so calls background. */
  asBackground: z.array(label).optional(),
});

export type SegmentationSettings = z.output<typeof settingsSchema>;
type Probe = CleanResults<Regions, Scored>;

const BACKGROUND_NAME = /^[\s_]*(back[\s_-]?ground|bg)[\s_]*$/i;

function namedBackground(name: string, classNames: string[]): number {
  const [place] = finder(classNames)(name);
  if (place !== undefined) return place;
  throw new UserError(
    `data.background is ${quote(name)}, which is no class of the model. ${suggest(name, classNames)}`,
  );
}

/** By its name, or else class 0 where that is one of two, or has no name and most of the pixels. */
function usualBackground({ target: { classNames }, predictions }: Probe): number | null {
  const named = classNames.findIndex((name) => BACKGROUND_NAME.test(name));
  if (named >= 0) return named;
  const { inTruth } = totalsOf(pooled(predictions));
  const isMost = inTruth[0] > sum([...inTruth]) / 2;
  return classNames.length === 2 || (isMost && isInteger(classNames[0] ?? '0')) ? 0 : null;
}

export function fit(given: SegmentationSettings, probe: Probe): { settings: SegmentationSettings; notes: string[] } {
  const { classNames, outputOf, unlabelled } = probe.target;
  const stated =
    typeof given.background === 'string' ? namedBackground(given.background, classNames) : given.background;
  const background = stated === undefined ? usualBackground(probe) : stated;
  const labelled = new Set(outputOf.map(([, output]) => output).filter((output) => output !== IGNORED));
  const asBackground =
    unlabelled || background === null ? [] : range(classNames.length).filter((each) => !labelled.has(each));
  // Logits may by chance lie between 0 and 1 in one picture, and probabilities be whole, but not the other way round.
  const scores = given.scores ?? MAP_KINDS.find((kind) => probe.predictions.some((each) => each.scores === kind));
  const notes = [
    stated === undefined &&
      background !== null &&
      `the class ${quote(classNames[background] ?? String(background))} is taken as the background, which counts in the mIoU and is no region. Set data.background to change that.`,
    asBackground.length > 0 &&
      `the data has no labels for ${count(asBackground.length)} of its classes, so they are read as background.`,
  ];
  return {
    settings: { ...given, background, scores, ...(asBackground.length > 0 && { asBackground }) },
    notes: notes.filter((note) => typeof note === 'string'),
  };
}
