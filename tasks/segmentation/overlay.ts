import type { Box } from '../../core/samples/geometry.js';
import type { Overlay } from '../../core/samples/shown.js';
import { predictionName } from '../scores.js';
import { iouOf, totalsOf } from './confusion.js';
import { confusionWith, judge } from './judge.js';
import { IGNORED, type Mask, NO_CLASS, resizedMask } from './mask.js';
import type { SegmentationSettings } from './settings.js';
import { maskOf, type Regions } from './truth.js';

function boxAround({ width, height, classes }: Mask, label: number): Box {
  let [left, top, right, bottom] = [width, height, 0, 0];
  for (let at = classes.indexOf(label); at >= 0; at = classes.indexOf(label, at + 1)) {
    const [x, y] = [at % width, Math.floor(at / width)];
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), y + 1];
  }
  return [left / width, top / height, right / width, bottom / height];
}

/** The answer in colours, under the truth's outlines. A change's picture names only what the change has made worse. */
export function overlayOf(answer: Mask, truth: Regions, settings: SegmentationSettings, classNames: string[]): Overlay {
  const expected = maskOf(truth);
  const given = resizedMask(answer, truth.size);
  const confusion = confusionWith(answer, truth);
  const totals = totalsOf(confusion);
  const { parts } = judge(confusion, truth, settings);
  const boxes = parts.flatMap(({ label = 0, passed, isFalseAlarm }): NonNullable<Overlay['boxes']> => {
    const name = predictionName(classNames, label);
    if (isFalseAlarm) return [{ box: boxAround(given, label), text: name, kind: 'false alarm' }];
    const [box, text] = [boxAround(expected, label), `${name} ${iouOf(totals, label).toFixed(2)}`];
    if (!truth.found) return passed ? [{ box, text, kind: 'found' }] : [];
    return passed === false && truth.found.includes(label) ? [{ box, text: `lost: ${text}`, kind: 'lost' }] : [];
  });
  const blank = typeof settings.background === 'number' ? settings.background : IGNORED;
  const classes = given.classes.map((label, at) =>
    label >= NO_CLASS || expected.classes[at] === IGNORED ? blank : label,
  );
  const outlined = expected.classes.map((label) => (label === IGNORED ? blank : label));
  return { boxes, regions: { width: given.width, height: given.height, classes, blank, outlined } };
}
