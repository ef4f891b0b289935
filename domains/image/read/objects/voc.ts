import { join } from 'node:path';
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { checkCount, LIMITS } from '../../../../core/config/limits.js';
import { messageOf, UserError } from '../../../../core/util/errors.js';
import { readLines, readTextFile } from '../../../../files/text.js';
import { compareText, walkFiles } from '../../../../files/walk.js';
import { IMAGE_NAME } from '../folders.js';
import type { SourceOptions } from '../source.js';
import { stemOf, type VocLayout } from './layout.js';
import {
  checkLabelFiles,
  mapFiles,
  numberIn,
  type ObjectSet,
  type Picture,
  picturesBelow,
  statedSize,
  type WrittenObject,
} from './object-set.js';

const EDGES = ['xmin', 'ymin', 'xmax', 'ymax'];

type Labels = Pick<Picture, 'stated' | 'objects'> & { filename?: string };

/** Only its own children, so that a person's head and hands are not taken for objects. */
function childrenOf(parent: XmlElement | undefined, name: string): XmlElement[] {
  const elements = parent?.children.filter((node) => node instanceof XmlElement) ?? [];
  return elements.filter((element) => element.name.toLowerCase() === name);
}

const textOf = (parent: XmlElement | undefined, name: string): string =>
  childrenOf(parent, name)[0]?.text.trim().normalize('NFC') ?? '';

function rootOf(file: string, text: string): XmlElement {
  let root: XmlElement | null;
  try {
    root = parseXml(text.trimStart()).root;
  } catch (error) {
    const cause = messageOf(error).split('\n')[0];
    throw new UserError(`${file} is not valid XML: ${cause}. Correct it; if it is truncated, copy it again.`);
  }
  if (root?.name.toLowerCase() === 'annotation') return root;
  throw new UserError(
    `${file} is no Pascal VOC file, which is one <annotation>. Export the boxes as VOC, COCO or YOLO.`,
  );
}

function objectOf(file: string, element: XmlElement, index: number): WrittenObject {
  const [name, place] = [textOf(element, 'name'), `object ${index + 1}`];
  const [xmin, ymin, xmax, ymax] = EDGES.map((edge) => numberIn(textOf(childrenOf(element, 'bndbox')[0], edge)));
  if (!name) throw new UserError(`${file}, ${place} has no <name>. Give it its class.`);
  if (![xmin, ymin, xmax, ymax].every(Number.isFinite)) {
    throw new UserError(`${file}, ${place} has no <bndbox> with a number in each of ${EDGES.join(', ')}. Correct it.`);
  }
  // VOC counts pixels from 1, and a box includes its last.
  const edges: WrittenObject['edges'] = [xmin - 1, ymin - 1, xmax, ymax];
  return { name, edges, isCrowd: /^(1|true)$/i.test(textOf(element, 'difficult')), place };
}

async function readLabels(file: string, { charset }: SourceOptions): Promise<Labels> {
  const text = await readTextFile(file, LIMITS.labelFileBytes, charset);
  if (!text.trim()) return { objects: [] };
  const root = rootOf(file, text);
  const [size] = childrenOf(root, 'size');
  return {
    filename: textOf(root, 'filename').replace(/.*[\\/]/, ''),
    stated: statedSize(textOf(size, 'width'), textOf(size, 'height')),
    objects: childrenOf(root, 'object').map((element, index) => objectOf(file, element, index)),
  };
}

/** The list of one class has 1, 0 or -1 after each name. */
async function listedStems(list: string, { charset }: SourceOptions): Promise<string[]> {
  const stems = new Set<string>();
  for await (const line of readLines(list, LIMITS.streamedBytes, charset)) {
    const name = line
      .trim()
      .replace(/\s+(-1|0|1)$/, '')
      .replaceAll('\\', '/');
    if (name) stems.add(IMAGE_NAME.test(name) ? stemOf(name) : name.normalize('NFC'));
    checkCount(list, stems.size, LIMITS.samples, 'samples');
  }
  return [...stems];
}

export async function readVocSet(
  { annotations, list, ...layout }: VocLayout,
  options: SourceOptions,
): Promise<ObjectSet> {
  const folder = layout.pictures ?? options.images;
  if (!folder)
    throw new UserError(`${annotations} has no JPEGImages folder beside it. Name the pictures' folder in data.images.`);
  const names = new Map((await picturesBelow(folder)).map((name) => [stemOf(name), name]));
  const xmls = new Map<string, string>();
  for await (const name of walkFiles(annotations)) {
    if (/\.xml$/i.test(name))
      xmls.set(stemOf(name.replace(/\.xml$/i, IMAGE_NAME.test(stemOf(name)) ? '' : '.xml')), name);
    checkCount(annotations, xmls.size, LIMITS.samples, 'samples');
  }
  const isLabelled = options.labelled !== false;
  const stems = list ? await listedStems(list, options) : [...(isLabelled ? xmls : names).keys()];
  const missing: string[] = [];
  const pictureOf = async (stem: string): Promise<Picture> => {
    const labelFile = join(annotations, xmls.get(stem) ?? `${stem}.xml`);
    if (!xmls.has(stem)) missing.push(labelFile);
    const { filename = '', ...labels } =
      isLabelled && xmls.has(stem) ? await readLabels(labelFile, options) : { objects: [] };
    // <filename> goes stale when files are renamed, so it only counts for a picture that has no label file of its name.
    const named = xmls.has(stemOf(filename)) ? undefined : names.get(stemOf(filename));
    const name = names.get(stem) ?? named ?? `${stem}.jpg`;
    return { name, file: join(folder, name), labelFile, ...labels };
  };
  const annotated = await mapFiles(stems, pictureOf);
  const taken = new Set(annotated.map(({ name }) => name));
  const rest = list ? [] : [...names].flatMap(([stem, name]) => (taken.has(name) ? [] : stem));
  const pictures = [...annotated, ...(await mapFiles(rest, pictureOf))];
  if (pictures.length === 0) throw new UserError(`${list ?? folder} has no pictures. Name data that has.`);
  checkLabelFiles(missing, pictures.length, options);
  const classNames = [...new Set(pictures.flatMap(({ objects }) => objects.map(({ name }) => name)))].sort(compareText);
  return { format: 'voc', isLabelled, classNames, pictures, otherFiles: list ? [list] : [] };
}
