// Pictures in a folder for each class, or with a manifest.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Image, ImageView } from '../../domains/image/image.js';
import { dataOptions } from '../../domains/image/options.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { MANIFEST_FILES } from '../../domains/image/read/detect.js';
import { domainFor } from '../../domains/index.js';
import { statPath } from '../../files/bytes.js';
import { findFile } from '../../files/walk.js';
import { taskOf } from '../../tasks/index.js';
import { writeBelow } from '../exported.js';
import { labelColumns } from './label-columns.js';
import { needsMark, RowFile } from './row-file.js';
import type { Destination, Entry, TrainingSet } from './training-set.js';

/** A 4K frame keeps its size. The operators would take gigabytes for a much larger picture. */
const LONGEST_SHORTER_SIDE = 2160;

/** The run's view, but whole pictures keep their size. A generator draws a model's input, so its samples stay so. */
export function ownSizeView({ target }: Destination): ImageView {
  const view = target.view as ImageView;
  if (view.working === undefined) return view;
  return { ...view, working: Math.max(view.working, LONGEST_SHORTER_SIDE), resize: [view.height, view.width] };
}

/** As PNG, since another compression would be one more change. */
export async function savePicture({ folder }: Destination, subfolder: string, { id, sample }: Entry): Promise<string> {
  const file = `${subfolder}/${id}.png`;
  await writeBelow(folder, file, await encodePng(sample as Image));
  return file;
}

export async function saveClassNames({ folder }: Destination, names: string[] | undefined): Promise<void> {
  if (names) await writeBelow(folder, 'classes.txt', `${names.join('\n')}\n`);
}

async function hasClassFolders({ target, data }: Destination, path: string): Promise<boolean> {
  if (!taskOf(target).classes || !(await statPath(path)).isDirectory() || (await findFile(path, MANIFEST_FILES)))
    return false;
  for await (const { name, label } of (await domainFor(target).read.open(path, data, 'train')).records())
    if (label) return name.startsWith(`${label}/`);
  return false;
}

function classFolders(to: Destination): Omit<TrainingSet, 'view'> {
  const { labels, emptyClasses = [], dataClassNames } = to.dataLabels;
  return {
    format: 'class folders',
    main: '.',
    add: (entry) => savePicture(to, entry.label, entry),
    async finish() {
      // A trainer numbers the classes by their folders, so none may be missing.
      for (const name of [...labels, ...emptyClasses]) await mkdir(join(to.folder, name), { recursive: true });
      await saveClassNames(to, dataClassNames);
    },
  };
}

function manifest(to: Destination): Omit<TrainingSet, 'view'> {
  const { imageColumn = 'file_name', labelColumn = 'label' } = dataOptions.parse(to.data);
  const { names, cellsOf } = labelColumns(to, labelColumn);
  const groups = to.data.cluster ? [to.data.cluster] : [];
  const { labels, dataClassNames } = to.dataLabels;
  const isPlain = (to.target.task !== 'multi-label' || names.length > 1) && !labels.some(needsMark);
  const rows = new RowFile(to.folder, `metadata.${isPlain ? 'csv' : 'jsonl'}`, [imageColumn, ...names, ...groups]);
  return {
    format: 'manifest',
    main: rows.name,
    async add(entry) {
      const file = await savePicture(to, 'images', entry);
      await rows.add([file, ...cellsOf(entry.label), ...groups.map((name) => entry.groups?.[name] ?? '')]);
      return file;
    },
    async finish() {
      await rows.flush();
      if (names.length === 1) await saveClassNames(to, dataClassNames);
    },
  };
}

export async function pictureSet(to: Destination): Promise<TrainingSet> {
  const areFolders = await Promise.all(to.paths.map((path) => hasClassFolders(to, path)));
  return { ...(areFolders.every(Boolean) ? classFolders(to) : manifest(to)), view: ownSizeView(to) };
}
