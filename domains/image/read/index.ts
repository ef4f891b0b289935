import { dirname, resolve } from 'node:path';
import type { DataConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { statPath } from '../../../files/bytes.js';
import { charsetOf } from '../../../files/charset.js';
import { readClassNames } from '../../../files/class-names.js';
import type { TruthKind } from '../../../files/tables/truths.js';
import { findFile } from '../../../files/walk.js';
import { dataOptions as labelOptions } from '../../../tasks/multi-label/settings.js';
import type { Role, Source } from '../../domain.js';
import { type ImageView, SIDE } from '../image.js';
import { dataOptions } from '../options.js';
import { eightBitReader } from './bit-depth.js';
import { cifarNameFiles } from './cifar.js';
import { detectFile, detectFolder } from './detect.js';
import { unlessMasks } from './masks/pairs.js';
import { unlessObjectSet } from './objects/other-task.js';
import { asStored, hashFiles, loadedImage } from './pictures.js';
import type { ImageSource, SourceOptions, SourceReader, SourceRecord, StoredSource } from './source.js';
import { asTruths } from './truths.js';
import { UnreadableSample, whyUnreadable } from './unreadable.js';

const NAME_FILES = ['labels.txt', 'classes.txt'];

/** The reader, and the folders in which a file of class names may lie, the nearest first. */
async function locate(given: string, options: SourceOptions): Promise<{ reader: SourceReader; nearby: string[] }> {
  const path = resolve(given);
  const isFolder = (await statPath(path)).isDirectory();
  const detect = (): Promise<SourceReader> => (isFolder ? detectFolder : detectFile)(path, options);
  const reader = await unlessObjectSet(path, options, () => unlessMasks(path, options, detect));
  return { reader, nearby: isFolder ? [path, dirname(path)] : [dirname(path)] };
}

export async function findNameFiles(folders: string[], names: string[]): Promise<string[]> {
  const found = await Promise.all(folders.flatMap((folder) => names.map((name) => findFile(folder, [name]))));
  return found.filter((path) => path !== undefined);
}

/** Nobody named these files, so one that is no list of classes (such as a label for each sample) is passed over. */
export async function firstClassNames(files: string[], { charset }: SourceOptions): Promise<string[] | undefined> {
  for (const file of files) {
    try {
      const names = await readClassNames(file, charset);
      if (new Set(names).size > names.length / 2) return names;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return undefined;
}

function loadable(path: string, stored: StoredSource, options: SourceOptions): ImageSource {
  const withEightBits = eightBitReader(path, stored, options.bitDepth);
  const isLabelled = stored.labels.length > 0;
  async function* records(): AsyncGenerator<SourceRecord> {
    for await (const { position, name, label, groups, file, decode } of stored.records()) {
      const load: SourceRecord['load'] = async (view) => {
        const decoded = await withEightBits(await decode(view));
        if (isLabelled && !label) throw new UnreadableSample('it has no label');
        return loadedImage(decoded, view);
      };
      yield { position, name, label: isLabelled ? label : '', groups, file, load };
    }
  }
  return { ...stored, records };
}

/** Opens images in any format that is read. It lists their labels, and decodes no image. */
export async function openImageSource(path: string, options: SourceOptions = {}): Promise<ImageSource> {
  const { reader, nearby } = await locate(path, options);
  const stored = await reader.open();
  const source = loadable(path, options.truths ? asTruths(options.truths, path, stored) : stored, options);
  if (source.classNames) return source;
  const files = await findNameFiles(nearby, [source.classNamesFile ?? [], NAME_FILES].flat());
  const others = files.filter((file) => file !== resolve(path));
  return { ...source, classNames: await firstClassNames(others, options) };
}

/** A hash of the options and of the path, size and time of every file read. It changes when the data does. */
export async function sourceFingerprint(path: string, options: SourceOptions = {}): Promise<string> {
  const { reader, nearby } = await locate(path, options);
  const { imageColumn, labelColumn, cifarLabels = 'fine', role = 'test', labelled, bitDepth, charset } = options;
  const { truths, labelColumns } = options;
  const settings = [
    imageColumn,
    labelColumn,
    cifarLabels,
    role,
    labelled,
    bitDepth,
    charset?.name,
    ...(truths ? [truths, labelColumns] : []),
  ];
  return hashFiles(settings, reader.files(), await findNameFiles(nearby, [...cifarNameFiles(options), ...NAME_FILES]));
}

export function sourceOptions(data: DataConfig, role?: Role, truths?: TruthKind): SourceOptions {
  const groups = data.groups.filter((column) => role !== 'train' || column === data.cluster);
  return {
    ...dataOptions.parse(data),
    labelled: data.labelled,
    charset: charsetOf(data),
    role,
    groups,
    ...(truths && { truths, ...labelOptions.parse(data) }),
  };
}

export async function openImages(
  path: string,
  data: DataConfig,
  role?: Role,
  truths?: TruthKind,
): Promise<Source<ImageView>> {
  const { records, classNamesFile, hasTruths, ...classes } = await openImageSource(
    path,
    sourceOptions(data, role, truths),
  );
  return {
    ...classes,
    async *records() {
      for await (const { position, name, label, groups, file, load } of records()) {
        const loadStored = (view: ImageView) => load(view).then((loaded) => asStored(loaded, view), whyUnreadable);
        yield { position, name, label, groups, file, load: loadStored };
      }
    },
  };
}

const SIZES_LOOKED_AT = 16;
/** Larger pictures are photos as they were taken, not a model's input. */
const LARGEST_INPUT_SIDE = 512;

/** The height and width that the first pictures share, if they could be a model's input. */
export async function sharedSides(data: DataConfig): Promise<[number, number] | null> {
  const thumbnail: ImageView = { width: 8, height: 8, channels: 1, resize: 8, interpolation: 'nearest' };
  const sizes: [number, number][] = [];
  for await (const record of (
    await openImageSource(data.test[0], { ...sourceOptions(data), labelled: false })
  ).records()) {
    const loaded = await record.load(thumbnail).catch(() => null);
    if (loaded && sizes.push([loaded.original.height, loaded.original.width]) === SIZES_LOOKED_AT) break;
  }
  const isShared = new Set(sizes.map(String)).size === 1;
  return isShared && sizes[0].every((side) => side >= SIDE.min && side <= LARGEST_INPUT_SIDE) ? sizes[0] : null;
}
