// Completes a segmenter's settings from its answers to the probe.
import { suggest } from '../../core/config/check.js';
import type { CleanResults } from '../../core/samples/target.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { quote } from '../../files/wording.js';
import { finder, isInteger } from '../class-names.js';
import { BACKGROUND_NAME } from './class-mapping.js';
import { pooled, type Scored, totalsOf } from './confusion.js';
import { IGNORED } from './mask.js';
import { depthModel } from './model-checks.js';
import { MAP_KINDS, type MapKind, type SegmentationSettings } from './settings.js';
import type { Regions } from './truth.js';

type Probe = CleanResults<Regions, Scored>;

function statedBackground(stated: string | number, classNames: string[]): number {
  const [place] = typeof stated === 'string' ? finder(classNames)(stated) : [stated];
  // A map of class numbers does not show how many classes there are.
  if (place < (classNames.length || Infinity)) return place;
  throw new UserError(
    `data.background is ${quote(String(stated))}, which is no class of the model. ${suggest(String(stated), classNames)}`,
  );
}

/** By its name, or else class 0 where that is one of two, or has no name and most of the pixels. */
function usualBackground({ target: { classNames }, predictions }: Probe): number | false {
  const named = classNames.findIndex((name) => BACKGROUND_NAME.test(name));
  if (named >= 0) return named;
  const { inTruth } = totalsOf(pooled(predictions));
  const isMost = inTruth[0] > sum([...inTruth]) / 2;
  return classNames.length === 2 || (isMost && isInteger(classNames[0] ?? '0')) ? 0 : false;
}

/** Logits may by chance lie between 0 and 1 in one picture, and probabilities be whole, but not the other way round. */
function kindOfScores({ target, predictions }: Probe): MapKind | undefined {
  const occurs = (kind: string): boolean => predictions.some(({ scores }) => scores === kind);
  if (!occurs('quantities') || occurs('logits')) return MAP_KINDS.find(occurs);
  throw depthModel(target.name, 'its one number for each pixel is never negative, and goes above 1');
}

export function fit(given: SegmentationSettings, probe: Probe): { settings: SegmentationSettings; notes: string[] } {
  const { classNames, outputOf, unlabelled } = probe.target;
  const stated = given.background;
  const background =
    stated === undefined ? usualBackground(probe) : stated !== false && statedBackground(stated, classNames);
  const labelled = new Set(outputOf.map(([, output]) => output).filter((output) => output !== IGNORED));
  const asBackground =
    unlabelled || background === false ? [] : range(classNames.length).filter((each) => !labelled.has(each));
  const scores = given.scores ?? kindOfScores(probe);
  const notes = [
    stated === undefined &&
      background !== false &&
      `the class ${quote(classNames[background] ?? String(background))} is taken as the background, which counts in the mIoU and is no region. Set data.background to change that.`,
    asBackground.length > 0 &&
      `the data has no labels for ${count(asBackground.length)} of its classes, so they are read as background.`,
  ];
  return {
    settings: { ...given, background, scores, ...(asBackground.length > 0 && { asBackground }) },
    notes: notes.filter((note) => typeof note === 'string'),
  };
}
