// Pictures with masks, which keep the user's own values or colours.

import { checkCount } from '../../core/config/limits.js';
import type { Geometry } from '../../core/samples/geometry.js';
import type { Image } from '../../domains/image/image.js';
import { sourceOptions } from '../../domains/image/read/index.js';
import { codingOf, readMask } from '../../domains/image/read/masks/coding.js';
import { distinctValues, type MaskValues } from '../../domains/image/read/masks/mask-file.js';
import type { MaskOptions } from '../../domains/image/read/masks/pair-set.js';
import { findPairs } from '../../domains/image/read/masks/pairs.js';
import { IGNORED, MOST_CLASSES, resizedMask } from '../../tasks/segmentation/mask.js';
import { movedMask } from '../../tasks/segmentation/move.js';
import { maskOptions } from '../../tasks/segmentation/settings.js';
import { writeBelow } from '../exported.js';
import { maskPng } from '../fields/masks.js';
import { sizeOf } from '../fields/truth-files.js';
import { ownSizeView, saveClassNames, savePicture } from './pictures.js';
import { RowFile } from './row-file.js';
import type { Destination, TrainingSet } from './training-set.js';

const colourValue = ([red, green, blue]: number[]): number => (red << 16) | (green << 8) | blue;

/** The value of a pixel that is not judged, where the masks have one. */
async function ignoredValue(
  files: string[],
  names: string[] | undefined,
  options: MaskOptions,
): Promise<number | undefined> {
  const [stated] = [options.ignore ?? []].flat();
  if (options.colours) return options.colours[stated] && colourValue(options.colours[stated]);
  if (options.ignore !== undefined) return stated;
  // In black and white masks it is a class.
  return (await codingOf(files, names, options)).nameOf(IGNORED, files[0]) === null ? IGNORED : undefined;
}

/** At the picture's size, with `unknown` where the change has covered it or brought in what lay outside. */
function followed(mask: MaskValues, file: string, picture: Image, unknown: number, geometry?: Geometry): MaskValues {
  const values = [...distinctValues(mask)];
  checkCount(file, values.length, MOST_CLASSES, 'values in a mask', 'Save it with one value for each class.');
  const places = new Map(values.map((value, place) => [value, place]));
  const classes = new Uint8Array(mask.values.length);
  for (let at = 0; at < classes.length; at++) classes[at] = places.get(mask.values[at]) as number;
  const sized = resizedMask({ ...mask, classes }, sizeOf(picture));
  const moved = geometry ? movedMask(sized, geometry).moved : sized;
  return {
    ...moved,
    isColour: mask.isColour,
    values: new Uint32Array(moved.classes).map((place) => values[place] ?? unknown),
  };
}

export async function maskSet(to: Destination): Promise<TrainingSet> {
  const { folder, paths, data, dataLabels } = to;
  const options = { ...sourceOptions(data, 'train'), ...maskOptions.parse(data) };
  const files = new Map<string, string[]>();
  for (const path of paths)
    files.set(
      path,
      ((await findPairs(path, options))?.pairs ?? []).map(({ mask = '' }) => mask),
    );
  const ignored = await ignoredValue(files.get(paths[0]) ?? [], dataLabels.dataClassNames, options);
  const unknown = ignored ?? (options.colours ? colourValue(options.colours[0]) : 0);
  const view = ownSizeView(to);
  const groups = data.cluster ? [data.cluster] : [];
  const rows = new RowFile(folder, 'pairs.csv', [
    options.imageColumn ?? 'image',
    options.labelColumn ?? 'mask',
    ...groups,
  ]);
  const showsAgain = view.border === undefined || view.border === 'mirror' || view.border === 'wrap';
  return {
    format: 'masks',
    main: rows.name,
    // What comes into view is then called background, so it must not show the picture again.
    view: ignored === undefined && showsAgain ? { ...view, border: 'grey' } : view,
    async add(entry) {
      const source = files.get(entry.path)?.[entry.position] as string;
      const mask = followed(await readMask(source, options), source, entry.sample as Image, unknown, entry.geometry);
      const [file, maskFile] = [await savePicture(to, 'images', entry), `masks/${entry.id}.png`];
      await writeBelow(folder, maskFile, await maskPng(mask));
      await rows.add([file, maskFile, ...groups.map((name) => entry.groups?.[name] ?? '')]);
      return file;
    },
    async finish() {
      await rows.flush();
      await saveClassNames(to, dataLabels.dataClassNames);
    },
  };
}
