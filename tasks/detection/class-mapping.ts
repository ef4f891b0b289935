import { suggest } from '../../core/config/check.js';
import { range, uniqueBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { quote, quoteSome } from '../../files/wording.js';
import { finder, informative } from '../class-names.js';
import type { LabelInput, LabelMapping } from '../labels.js';
import { COCO_CLASSES, SYNONYMS } from './coco-classes.js';
import type { DetectionSettings } from './settings.js';

/** The model's class for a class of the data, if it has one. */
type Numbering = (name: string) => number | undefined;

interface Way {
  reason: string;
  numberOf: Numbering;
  names?: string[];
}

export const CLASSES_FIX =
  "Set data.labels to the model's class names, in its order, or map the data's to them in data.classMap";
const NOTE_PAIRS = 6;

const areAllNumbers = (names: string[]): boolean => names.every((name) => /^\d+$/.test(name));

function byName(names: string[]): Numbering {
  const find = finder(names);
  return (name) => {
    const spellings = [name, ...(SYNONYMS.find((same) => same.includes(name.toLowerCase())) ?? [])];
    return spellings.map(find).find(({ length }) => length === 1)?.[0];
  };
}

function byPlace(names: string[], numbers: number[]): Numbering {
  const known = new Map(names.map((name, place) => [name, numbers[place]]));
  return (name) => known.get(name);
}

/** The likeliest first. */
function waysOf({ labels, outputs, dataClassNames = labels, dataClassIds }: LabelInput, modelNames?: string[]): Way[] {
  const areNumbers = areAllNumbers(dataClassNames);
  if (modelNames && !areNumbers)
    return [{ reason: "by the model's class names", numberOf: byName(modelNames), names: modelNames }];
  const all = dataClassNames.length;
  const occurring = dataClassNames.filter((name) => labels.includes(name));
  const byNumber = { reason: 'by number', numberOf: Number, names: modelNames };
  if (modelNames) return [byNumber];
  if (areNumbers) return [byNumber, { reason: 'by number less 1', numberOf: (name) => Number(name) - 1 }];
  const isLike = (classes: number): boolean => outputs === 0 || outputs === classes;
  const ways = [
    isLike(all) && { reason: "by their place in the data's list", numberOf: byPlace(dataClassNames, range(all)) },
    isLike(COCO_CLASSES.length) && {
      reason: "by their place among COCO's 80",
      numberOf: byName(COCO_CLASSES),
      names: COCO_CLASSES,
    },
    dataClassIds && { reason: 'by their ids', numberOf: byPlace(dataClassNames, dataClassIds) },
    isLike(all + 1) && {
      reason: 'by their place after a background class',
      numberOf: byPlace(dataClassNames, range(all, 1)),
    },
    // Roboflow's exports begin with a category that no object has.
    isLike(occurring.length) && {
      reason: 'by their place among those that occur',
      numberOf: byPlace(occurring, range(all)),
    },
  ];
  return ways.filter((way) => typeof way === 'object');
}

/** Relates the data's classes to a detector's. Where it has no names, its answers decide among the usual numberings. */
export function mapClasses(input: LabelInput, classMap: DetectionSettings['classMap'] = {}): LabelMapping {
  const { labels, outputs, dataClassNames = labels } = input;
  // Numbers, as a table of ids in the graph has, name nothing.
  const modelNames = areAllNumbers(input.modelClassNames ?? []) ? undefined : informative(input.modelClassNames);
  if (modelNames && outputs > 0 && ![outputs, outputs + 1].includes(modelNames.length)) {
    throw new UserError(
      `There are ${modelNames.length} class names (${quoteSome(modelNames, 3)}) for a detector with ${outputs} classes. ${CLASSES_FIX}.`,
    );
  }
  if (labels.length === 0) {
    const classNames = modelNames ?? (dataClassNames.length === outputs ? dataClassNames : range(outputs).map(String));
    return {
      outputOf: {},
      classNames,
      note: 'The data has no labels, so the clean detections stand for the objects.',
      hasWithheld: false,
    };
  }
  const stray = Object.keys(classMap).find((name) => !dataClassNames.includes(name));
  if (stray !== undefined)
    throw new UserError(
      `data.classMap names ${quote(stray)}, which is no class of the data. ${suggest(stray, dataClassNames)}`,
    );
  const given = new Map(Object.entries(classMap));
  const classes = outputs || modelNames?.length || Infinity;

  const tried = waysOf(input, modelNames).map(({ reason, numberOf, names }) => {
    const pairs = dataClassNames.flatMap((name): [string, number][] => {
      const mapped = given.has(name) ? given.get(name) : name;
      const output = typeof mapped === 'string' ? numberOf(mapped) : mapped;
      return typeof output === 'number' && output >= 0 && output < classes ? [[name, output]] : [];
    });
    const outputOf: Record<string, number> = Object.assign(Object.create(null), Object.fromEntries(pairs));
    const named = new Map(pairs.toReversed().map(([name, output]) => [output, name]));
    const size = Math.max(outputs, ...pairs.map(([, output]) => output + 1));
    const shown = shortList(
      pairs.map(([name, output]) => `${name} → ${output}`),
      NOTE_PAIRS,
    );
    const mapping = {
      outputOf,
      classNames: names ?? range(size).map((output) => named.get(output) ?? String(output)),
      note: `The data's classes map to the model's ${reason}: ${shown}.`,
      hasWithheld: false,
    };
    return { mapping, pairs, unknown: labels.filter((name) => !(name in outputOf) && given.get(name) !== null) };
  });
  const fitting = tried.filter(({ pairs, unknown }) => unknown.length === 0 && pairs.length > 0);
  const [first, ...others] = uniqueBy(fitting, ({ pairs }) => String(pairs)).map(({ mapping }) => mapping);
  if (first) return { ...first, others };
  throw new UserError(
    modelNames
      ? `The data has classes that the model does not have: ${quoteSome(tried[0].unknown)}. The model's are ${quoteSome(modelNames)}. ` +
          'Map each in data.classMap, as in {van: car}, or to null to leave it out.'
      : `The data has ${dataClassNames.length} classes (${quoteSome(dataClassNames)}) and the model has ${outputs} without names, ` +
          `so it is not known which is which. ${CLASSES_FIX}.`,
  );
}
