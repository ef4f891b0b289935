import { suggest } from '../../core/config/check.js';
import { range, uniqueBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { quote, quoteSome } from '../../files/wording.js';
import { finder, informative, isInteger } from '../class-names.js';
import type { LabelInput, LabelMapping } from '../labels.js';
import { IGNORED, MOST_CLASSES } from './mask.js';
import type { SegmentationSettings } from './settings.js';

interface Way {
  reason: string;
  /** Null for a class that is not judged, and undefined for one that the model lacks. */
  numberOf(name: string): number | null | undefined;
}

export const CLASSES_FIX =
  "Set data.labels to the model's class names, in its order, or map the data's classes to the model's in data.classMap";
export const BACKGROUND_NAME = /^[\s_]*(back[\s_-]?ground|bg)[\s_]*$/i;
const NOTE_PAIRS = 6;
const MANY_CLASSES = 50;
const LAST_CITYSCAPES_ID = 33;
/** Of Cityscapes' ids 0 to 33, those of the 19 classes that its models are trained on. */
const CITYSCAPES_IDS = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33];

const placeIn = <T>(list: T[], item: T): number | undefined => (list.includes(item) ? list.indexOf(item) : undefined);

/** For masks whose values have no names. The likeliest first. */
function waysByValue({ labels, outputs }: LabelInput): Way[] {
  const values = labels.map(Number).sort((a, b) => a - b);
  const highest = values[values.length - 1];
  // With class 0 ignored, one answer for all pixels would do well on a few classes, so that way needs a reason.
  const mayStartAtOne = values[0] > 0 || (outputs > 0 && highest >= outputs) || (outputs || highest) >= MANY_CLASSES;
  const ways: (Way | false)[] = [
    { reason: 'by number', numberOf: Number },
    // As ADE20K, where 0 is unlabelled.
    highest > 1 &&
      mayStartAtOne && {
        reason: 'by number less 1',
        numberOf: (name) => (Number(name) === 0 ? null : Number(name) - 1),
      },
    [0, CITYSCAPES_IDS.length].includes(outputs) &&
      highest > CITYSCAPES_IDS.length &&
      highest <= LAST_CITYSCAPES_ID && {
        reason: "as Cityscapes' ids",
        numberOf: (name) =>
          Number(name) > LAST_CITYSCAPES_ID ? undefined : (placeIn(CITYSCAPES_IDS, Number(name)) ?? null),
      },
    outputs === values.length && { reason: 'in their order', numberOf: (name) => placeIn(values, Number(name)) },
  ];
  return ways.filter((way) => way !== false);
}

function waysByName(names: string[], outputs: number, modelNames?: string[]): Way[] {
  const find = finder(modelNames ?? []);
  const named = (name: string): number | undefined => (find(name).length === 1 ? find(name)[0] : undefined);
  const fits = (shift: number): boolean =>
    (outputs || names.length) === names.length + shift &&
    names.every((name, place) => [undefined, place + shift].includes(named(name)));
  const byPlace = (reason: string, shift: number): Way | false =>
    fits(shift) && {
      reason,
      numberOf: (name) => (names.indexOf(name) + shift < 0 ? null : names.indexOf(name) + shift),
    };
  const ways = [
    modelNames !== undefined && { reason: "by the model's class names", numberOf: named },
    byPlace("by their place in the data's list", 0),
    names.length > 2 && byPlace('by their place, without the first', -1),
    !names.some((name) => BACKGROUND_NAME.test(name)) && byPlace('by their place after a background class', 1),
    // A binary mask for one class of many, which data.classMap has to name.
    !modelNames && {
      reason: 'as data.classMap says',
      numberOf: (name: string) => (names[0] === name && BACKGROUND_NAME.test(name) ? 0 : undefined),
    },
  ];
  return ways.filter((way) => way !== false);
}

/** The model's class, or `IGNORED`, for each class that the map names. */
function givenPairs(classMap: SegmentationSettings['classMap'] = {}, names: string[], modelNames: string[]) {
  const find = finder(modelNames);
  return Object.entries(classMap).map(([name, mapped]): [string, number] => {
    if (!names.includes(name))
      throw new UserError(`data.classMap names ${quote(name)}, which is no class of the data. ${suggest(name, names)}`);
    if (typeof mapped !== 'string') return [name, mapped ?? IGNORED];
    if (find(mapped).length === 1) return [name, find(mapped)[0]];
    const fix = modelNames.length > 0 ? suggest(mapped, modelNames) : 'Give its number, or list them in data.labels.';
    throw new UserError(`data.classMap maps to ${quote(mapped)}, which is no name of a class of the model. ${fix}`);
  });
}

/** Relates the masks' classes to a segmenter's. Where that is open, its answers decide among the usual numberings. */
export function mapClasses(input: LabelInput, classMap: SegmentationSettings['classMap']): LabelMapping {
  const { labels, dataClassNames } = input;
  const stated = informative(input.modelClassNames);
  // A model with one channel is often given the name of that one class.
  const modelNames = stated?.length === 1 && input.outputs === 2 ? ['background', ...stated] : stated;
  const outputs = input.outputs || modelNames?.length || 0;
  if (modelNames && modelNames.length !== outputs) {
    throw new UserError(
      `There are ${modelNames.length} class names (${quoteSome(modelNames, 3)}) for a segmenter with ${outputs} classes. ` +
        'Give one for each in data.labels, any background included.',
    );
  }
  if (labels.length === 0) {
    const fitting = [0, dataClassNames?.length].includes(outputs) ? dataClassNames : undefined;
    const classNames = modelNames ?? fitting ?? range(outputs).map(String);
    const note = 'The data has no labels, so the clean answers stand for the masks.';
    return { outputOf: {}, classNames, note, hasWithheld: false };
  }
  // Masks that the reader has not looked at yet may have further values.
  const values = [...range(256).map(String), ...labels, ...Object.keys(classMap ?? {}).filter(isInteger)];
  const names = dataClassNames ?? [...new Set(values)];
  const given = new Map(givenPairs(classMap, names, modelNames ?? []));
  const ways = dataClassNames ? waysByName(dataClassNames, outputs, modelNames) : waysByValue({ ...input, outputs });

  const tried = ways.map(({ reason, numberOf }) => {
    const pairs = names.flatMap((name): [string, number][] => {
      const output = given.get(name) ?? numberOf(name);
      if (output === null || given.get(name) === IGNORED) return [[name, IGNORED]];
      return output !== undefined && output < (outputs || MOST_CLASSES) ? [[name, output]] : [];
    });
    const outputOf: Record<string, number> = Object.assign(Object.create(null), Object.fromEntries(pairs));
    const seen = pairs.filter(([name]) => dataClassNames || labels.includes(name));
    const size = outputs || Math.max(1, ...seen.map(([, output]) => (output === IGNORED ? 0 : output))) + 1;
    const nameOf = (output: number): string =>
      (dataClassNames && pairs.find((pair) => pair[1] === output)?.[0]) || String(output);
    const shown = seen.map(([name, output]) => `${name} → ${output === IGNORED ? 'ignored' : output}`);
    const mapping = {
      outputOf,
      classNames: modelNames ?? range(size).map(nameOf),
      note: `The masks' classes map to the model's ${reason}: ${shortList(shown, NOTE_PAIRS)}.`,
      hasWithheld: false,
    };
    return { mapping, seen, unknown: labels.filter((name) => !(name in outputOf)) };
  });
  const fitting = tried.filter(({ unknown }) => unknown.length === 0);
  const [first, ...others] = uniqueBy(fitting, ({ seen }) => String(seen)).map(({ mapping }) => mapping);
  if (first) return { ...first, others };
  const own = modelNames ? `The model's are ${quoteSome(modelNames)}` : `The model has ${outputs}, without names`;
  throw new UserError(
    `The masks have classes that are not known to be the model's: ${quoteSome(tried[0].unknown)}. ${own}. ` +
      `Map each in data.classMap, as in {${tried[0].unknown[0]}: 1}, or to null to leave it out.`,
  );
}
