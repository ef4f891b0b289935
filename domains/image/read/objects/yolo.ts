import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import type { Box } from '../../../../core/samples/geometry.js';
import { range, uniqueBy } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { statPath } from '../../../../files/bytes.js';
import { readClassNames } from '../../../../files/class-names.js';
import { readLines, readTextFile } from '../../../../files/text.js';
import { findFile, listFiles } from '../../../../files/walk.js';
import { quote } from '../../../../files/wording.js';
import { locateFile } from '../records.js';
import type { SourceOptions } from '../source.js';
import {
  aroundImages,
  filesLike,
  isSplit,
  stemOf,
  subfolders,
  YAML_CLASSES,
  YAML_NAME,
  type YoloLayout,
} from './layout.js';
import {
  checkLabelFiles,
  distinctNames,
  mapFiles,
  numberIn,
  type ObjectSet,
  picturesBelow,
  type WrittenObject,
} from './object-set.js';
import { classesIn, type DataYaml, readDataYaml, splitPaths } from './yolo-yaml.js';

const NAME_FILES = ['classes.txt', 'obj.names', 'classes.names', '_darknet.labels', 'labels.txt'];

interface Classes {
  file?: string;
  names?: string[];
  /** A row has keypoints after its box, and so is no polygon. */
  hasKeypoints?: boolean;
}

/** Darknet's lists are relative to where it is started, which is often a folder or two away. */
async function listedPictures(list: string, { charset }: SourceOptions): Promise<string[]> {
  const names: string[] = [];
  for await (const line of readLines(list, LIMITS.streamedBytes, charset)) {
    if (line.trim()) checkCount(list, names.push(line.trim()), LIMITS.samples, 'samples');
  }
  const folder = dirname(list);
  return mapFiles(names, async (name) => {
    const near = await locateFile(folder, name);
    if (existsSync(near)) return near;
    const others = [await locateFile(dirname(folder), name), await locateFile(folder, name.replace(/^data[\\/]/, ''))];
    return others.find(existsSync) ?? near;
  });
}

async function picturesIn(path: string, options: SourceOptions): Promise<{ name: string; file: string }[]> {
  const isFolder = (await statPath(path)).isDirectory();
  if (isFolder) return (await picturesBelow(path)).map((name) => ({ name, file: join(path, name) }));
  const files = await listedPictures(path, options);
  return files.map((file) => ({ name: relative(dirname(path), file).replaceAll('\\', '/'), file }));
}

/** The label files for a folder of pictures by their stems, and where they belong: in `labels` for `images`, or beside them. */
async function labelFilesFor(folder: string): Promise<{ home: string; byStem: Map<string, string> }> {
  const around = aroundImages(folder);
  const [labels] = around ? await subfolders(around.root, /^labels$/i) : [];
  const home = around && labels ? join(labels, ...around.below) : folder;
  const byStem = new Map<string, string>();
  for (const each of new Set([folder, home])) {
    for (const file of await listFiles(each)) if (/\.txt$/i.test(file)) byStem.set(stemOf(file), join(each, file));
  }
  return { home, byStem };
}

function classesOf(yaml: DataYaml): Classes {
  return { file: yaml.file, names: classesIn(yaml), hasKeypoints: Boolean(yaml.fields.kpt_shape) };
}

/** From the nearest `data.yaml` or file of names, up to the data set's own folder. */
async function classesNear(path: string, labels: string, options: SourceOptions): Promise<Classes> {
  const own = (await statPath(path)).isDirectory() ? path : dirname(path);
  const root = aroundImages(own)?.root ?? own;
  const isPart = isSplit(basename(root));
  const folders = new Set([labels, own, join(root, 'labels'), root, ...(isPart ? [dirname(root)] : [])]);
  for (const folder of folders) {
    const [yaml] = await filesLike(folder, YAML_NAME, YAML_CLASSES);
    if (yaml) return classesOf(await readDataYaml(yaml, options));
    const file = await findFile(folder, NAME_FILES);
    if (file) return { file, names: await readClassNames(file, options.charset) };
  }
  return {};
}

function boxIn(values: number[], hasKeypoints = false): Box | undefined {
  if (values.length === 4 || (hasKeypoints && values.length > 4)) {
    const [x, y, width, height] = values;
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
  }
  if (values.length < 6 || values.length % 2 === 1) return undefined;
  const [xs, ys] = [0, 1].map((axis) => values.filter((_, i) => i % 2 === axis).sort((a, b) => a - b));
  return [xs[0], ys[0], xs[xs.length - 1], ys[ys.length - 1]];
}

/** Each object is named by its index. A repeated row counts once, as it does for Ultralytics. */
function objectsIn(file: string, text: string, classes: Classes): WrittenObject[] {
  const objects = text.split('\n').flatMap((line, index): WrittenObject[] => {
    const row = line.trim();
    if (!row || row.startsWith('#')) return [];
    const place = `line ${index + 1}`;
    const [label, ...values] = row.split(/\s/.test(row) ? /[,;]?\s+/ : row.includes(';') ? ';' : ',').map(numberIn);
    const edges = values.every(Number.isFinite) && boxIn(values, classes.hasKeypoints);
    if (!edges || !Number.isInteger(label) || label < 0) {
      const scored = values.length === 5 ? " A sixth number is a model's confidence or a track's id: remove it." : '';
      throw new UserError(
        `${file}, ${place}: ${quote(row)} is no YOLO row. Write the class's index from 0, then the box's centre x, ` +
          `centre y, width and height, or the points of a polygon.${scored}`,
      );
    }
    if (classes.names && label >= classes.names.length) {
      throw new UserError(
        `${file}, ${place}: there is no class ${label}, as ${classes.file} has the classes 0 to ` +
          `${classes.names.length - 1}. Correct the row, or add the class.`,
      );
    }
    checkCount(`${file}, ${place}`, label + 1, LIMITS.labels, 'classes', 'Number them from 0.');
    return [{ name: String(label), edges, place }];
  });
  return uniqueBy(objects, ({ name, edges }) => `${name} ${edges}`);
}

export async function readYoloSet({ path }: YoloLayout, options: SourceOptions): Promise<ObjectSet> {
  const yaml = YAML_NAME.test(path) ? await readDataYaml(path, options) : undefined;
  const paths = yaml ? splitPaths(yaml, options.role ?? 'test') : [path];
  const listed = (await mapFiles(paths, (each) => picturesIn(each, options))).flat();
  const found = uniqueBy(listed, ({ file }) => file);
  if (found.length === 0) throw new UserError(`${paths.join(' and ')} has no pictures. Add them, or correct the path.`);
  checkCount(path, found.length, LIMITS.samples, 'samples');

  const folders = [...new Set(found.map(({ file }) => dirname(file)))];
  const labelFiles = new Map(await mapFiles(folders, async (folder) => [folder, await labelFilesFor(folder)] as const));
  const missing: string[] = [];
  const paired = found.map(({ name, file }) => {
    const { home, byStem } = labelFiles.get(dirname(file)) ?? { home: '', byStem: new Map<string, string>() };
    const stem = stemOf(basename(file));
    const labelFile = byStem.get(stem) ?? join(home, `${stem}.txt`);
    if (!byStem.has(stem)) missing.push(labelFile);
    // Several folders may each have a picture of one name.
    return { name: paths.length > 1 ? relative(dirname(path), file).replaceAll('\\', '/') : name, file, labelFile };
  });
  checkLabelFiles(missing, found.length, options);

  const stated = yaml && classesOf(yaml);
  const classes = stated?.names
    ? stated
    : {
        ...(await classesNear(path, dirname(paired[0].labelFile), options)),
        ...(stated?.hasKeypoints && { hasKeypoints: true }),
      };
  const isLabelled = options.labelled !== false;
  const absent = new Set(missing);
  const pictures = await mapFiles(paired, async (picture) => {
    const { labelFile } = picture;
    const isRead = isLabelled && !absent.has(labelFile);
    const text = isRead ? await readTextFile(labelFile, LIMITS.labelFileBytes, options.charset) : '';
    return { ...picture, objects: objectsIn(labelFile, text, classes) };
  });
  const objects = pictures.flatMap((picture) => picture.objects);
  const names =
    classes.names ?? range(objects.reduce((most, { name }) => Math.max(most, Number(name) + 1), 0)).map(String);
  const classNames = distinctNames(names, range(names.length));
  for (const object of objects) object.name = classNames[Number(object.name)];
  const lists = paths.filter((each) => /\.txt$/i.test(each));
  return {
    format: 'yolo',
    isLabelled,
    classNames,
    pictures,
    otherFiles: [yaml?.file ?? [], classes.file ?? [], lists].flat(),
  };
}
