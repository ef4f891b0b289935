// Which class each of a mask's values stands for.

import { checkCount } from '../../../../core/config/limits.js';
import { range } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { shortList } from '../../../../core/util/format.js';
import { LoadCache } from '../../../../system/cache.js';
import { IGNORED, MOST_CLASSES, packMask } from '../../../../tasks/segmentation/mask.js';
import type { MaskAnnotation } from '../../../../tasks/segmentation/truth.js';
import { hashFiles } from '../pictures.js';
import { whyUnreadable } from '../unreadable.js';
import { distinctValues, type MaskValues, readMaskFile } from './mask-file.js';
import type { MaskOptions } from './pair-set.js';

export interface Coding {
  classNames?: string[];
  /** The classes of the masks that were looked at. */
  labels: string[];
  /** Null for a value that is ignored. It throws a `UserError` that names the file for one that is no class. */
  nameOf(value: number, file: string): string | null;
}

const WHITE = 255;
/** Reading all the masks would take as long as reading the pictures, and data is opened many times. */
const MASKS_SURVEYED = 48;
/** So many levels just below white are soft edges, and no classes. */
const [NEAR_WHITE, SOFT_LEVELS] = [240, 3];

const colourOf = (value: number): string => `[${[value >> 16, (value >> 8) & 255, value & 255].join(', ')}]`;

export async function readMask(file: string, { colours }: MaskOptions): Promise<MaskValues> {
  const mask = await readMaskFile(file, colours !== undefined);
  if (!mask.isColour || colours) return mask;
  const some = [...distinctValues(mask)].slice(0, 100).sort((a, b) => a - b);
  throw new UserError(
    `The mask ${file} is in colour, so it is not known which class a pixel has. List each class's colour in data.colours, ` +
      `in the order of the classes; this mask has ${shortList(some.map(colourOf), 4)}. Or save the masks with class numbers.`,
  );
}

/** The values of some masks from all over the data, each with a file that has it. It goes on until it has seen two. */
async function survey(files: string[], options: MaskOptions): Promise<Map<number, string>> {
  const step = Math.ceil(files.length / MASKS_SURVEYED);
  const seen = new Map<number, string>();
  let unreadable = 'it has no pixels';
  for (const first of range(step)) {
    for (let at = first; at < files.length; at += step) {
      const mask = await readMask(files[at], options).catch(whyUnreadable);
      if ('unreadable' in mask) unreadable = `${files[at]}: ${mask.unreadable}`;
      else for (const value of distinctValues(mask)) seen.set(value, files[at]);
    }
    if (seen.size === 0) throw new UserError(`The masks cannot be read (${unreadable}). Save them as PNG files.`);
    if (seen.size > 1) break;
  }
  return seen;
}

const surveys = new LoadCache<Map<number, string>>(8);

/** Whether white is a class. Among class numbers it is the usual value of pixels to ignore. */
function blackAndWhite(values: number[], ignored: number[], names: string[] = []): 'hard' | 'soft' | undefined {
  if (names.length > 2 || ignored.includes(WHITE) || values.some((value) => value > WHITE)) return undefined;
  const greys = values.filter((value) => value !== 0 && value !== WHITE && !ignored.includes(value));
  if (greys.length === 0) return values.includes(WHITE) ? 'hard' : undefined;
  return greys.filter((value) => value >= NEAR_WHITE).length >= SOFT_LEVELS ? 'soft' : undefined;
}

/** `names` are those of a file beside the data. */
export async function codingOf(files: string[], names: string[] | undefined, options: MaskOptions): Promise<Coding> {
  const { ignore, colours } = options;
  const seen = await surveys.get(await hashFiles([colours], files), () => survey(files, options));
  const stated = [ignore ?? []].flat();
  const binary = colours ? undefined : blackAndWhite([...seen.keys()], stated, names);
  const ignored = new Set(ignore === undefined && !binary && !colours ? [WHITE] : stated);
  const given = names ?? (binary && ['foreground']);
  const classNames = given?.length === 1 ? ['background', ...given] : given;
  const places = new Map(colours?.map(([red, green, blue], place) => [(red << 16) | (green << 8) | blue, place]));

  const numberOf = (value: number, file: string): number => {
    if (!colours) return value;
    const place = places.get(value);
    if (place !== undefined) return place;
    throw new UserError(
      `The mask ${file} has the colour ${colourOf(value)}, which data.colours lacks. Add it, and save masks without smoothing.`,
    );
  };
  const nameOf: Coding['nameOf'] = (value, file) => {
    const number = numberOf(value, file);
    if (ignored.has(number)) return null;
    if (binary === 'hard' && number !== 0 && number !== WHITE) {
      throw new UserError(
        `The mask ${file} has the value ${number}, and others are black and white. If ${WHITE} marks pixels to ignore, ` +
          `set data.ignore to ${WHITE}. Otherwise save it with 0 and ${WHITE} alone.`,
      );
    }
    const place = binary ? Number(number > WHITE / 2) : number;
    if (!classNames || place < classNames.length) return classNames?.[place] ?? String(place);
    throw new UserError(
      `The mask ${file} has the value ${place}, and the file of class names beside it has only the values 0 to ${classNames.length - 1}. ` +
        'Name each value from 0, any background included, or add this one to data.ignore.',
    );
  };
  const labels = [...seen].sort(([a], [b]) => a - b).flatMap(([value, file]) => nameOf(value, file) ?? []);
  if (labels.length > 0) return { classNames, labels: [...new Set(labels)], nameOf };
  throw new UserError(`Every pixel of the masks, such as ${files[0]}, is ignored. Check data.ignore.`);
}

export function annotationOf(mask: MaskValues, file: string, { nameOf }: Coding): MaskAnnotation {
  const { width, height, values } = mask;
  const named = [...distinctValues(mask)].sort((a, b) => a - b).map((value) => ({ value, name: nameOf(value, file) }));
  const names = [...new Set(named.flatMap(({ name }) => name ?? []))];
  checkCount(
    file,
    names.length,
    MOST_CLASSES,
    'classes in a mask',
    'Check that its values are classes, and not objects.',
  );
  const places = new Map(named.map(({ value, name }) => [value, name === null ? IGNORED : names.indexOf(name)]));
  const classes = new Uint8Array(values.length);
  for (let at = 0; at < values.length; at++)
    classes[at] = at > 0 && values[at] === values[at - 1] ? classes[at - 1] : (places.get(values[at]) as number);
  return { ...packMask({ width, height, classes }), names };
}
