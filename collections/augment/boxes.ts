// Detection data as COCO, YOLO or Pascal VOC.
import { stringify } from 'yaml';
import type { Size } from '../../core/samples/geometry.js';
import { clamp } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import type { Image } from '../../domains/image/image.js';
import { type ObjectFormat, objectFormatOf } from '../../domains/image/read/objects/index.js';
import { quote } from '../../files/wording.js';
import { escapedXml } from '../../files/xml.js';
import { areaOf } from '../../tasks/detection/boxes.js';
import { move, type Objects, truthsOf } from '../../tasks/detection/truth.js';
import { writeBelow } from '../exported.js';
import { CocoSet, categoriesOf } from '../fields/coco.js';
import { sizeOf } from '../fields/truth-files.js';
import { ownSizeView, savePicture } from './pictures.js';
import type { Destination, Entry, TrainingSet } from './training-set.js';

/** A truth's labels are places in the data's own list of classes. */
interface BoxFormat {
  main: string;
  pictures: string;
  add(entry: Entry, size: Size, truth: Objects): Promise<void>;
  finish(): Promise<void>;
}

function coco({ folder, dataLabels }: Destination, classNames: string[]): BoxFormat {
  const outputOf = classNames.map((name, place): [string, number] => [name, place]);
  const set = new CocoSet(
    categoriesOf({ dataLabels: { ...dataLabels, dataClassNames: classNames }, outputOf, classNames }),
  );
  let pictures = 0;
  return {
    main: 'instances.json',
    pictures: 'images',
    add: async ({ id, groups }, size, truth) =>
      set.add({ ...groups, id: ++pictures, file_name: `${id}.png` }, size, truth),
    finish: () => writeBelow(folder, 'instances.json', set.instancesText('A training set with changed copies.')),
  };
}

function yolo({ folder }: Destination, classNames: string[]): BoxFormat {
  return {
    main: 'data.yaml',
    pictures: 'images/train',
    add({ id }, _size, { objects }) {
      // YOLO has no way to say that an object does not count.
      const rows = objects
        .filter(({ leftOut }) => !leftOut)
        .map(({ label, box: [left, top, right, bottom] }) => {
          const values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top];
          return `${label} ${values.map((value) => value.toFixed(6)).join(' ')}\n`;
        });
      return writeBelow(folder, `labels/train/${id}.txt`, rows.join(''));
    },
    finish() {
      // PyYAML reads YAML 1.1, in which a class called "no" needs quotes.
      const names = stringify({ nc: classNames.length, names: classNames }, { version: '1.1' });
      return writeBelow(
        folder,
        'data.yaml',
        `train: images/train\nval: images/train # Name your own validation set here.\n${names}`,
      );
    },
  };
}

function voc({ folder }: Destination, classNames: string[]): BoxFormat {
  const ids: string[] = [];
  const tags = (fields: Record<string, string | number>): string =>
    Object.entries(fields)
      .map(([tag, value]) => `<${tag}>${escapedXml(String(value))}</${tag}>`)
      .join('');
  return {
    main: 'ImageSets/Main/train.txt',
    pictures: 'JPEGImages',
    add({ id, sample }, [width, height], { objects }) {
      ids.push(id);
      // VOC counts whole pixels from 1, and a box includes its last.
      const span = (from: number, to: number, side: number): number[] => {
        const first = clamp(Math.round(from * side) + 1, 1, side);
        return [first, clamp(Math.round(to * side), first, side)];
      };
      const elements = objects.map(({ label, box, leftOut }) => {
        const [[xmin, xmax], [ymin, ymax]] = [span(box[0], box[2], width), span(box[1], box[3], height)];
        const facts = tags({ name: classNames[label], difficult: Number(leftOut !== undefined) });
        return `  <object>${facts}<bndbox>${tags({ xmin, ymin, xmax, ymax })}</bndbox></object>\n`;
      });
      const size = tags({ width, height, depth: (sample as Image).channels });
      const head = `  ${tags({ filename: `${id}.png` })}\n  <size>${size}</size>\n`;
      return writeBelow(folder, `Annotations/${id}.xml`, `<annotation>\n${head}${elements.join('')}</annotation>\n`);
    },
    finish: () => writeBelow(folder, 'ImageSets/Main/train.txt', `${ids.join('\n')}\n`),
  };
}

const FORMATS: Record<ObjectFormat, typeof coco> = { coco, yolo, voc };

/** In the format of the first path. */
export async function boxSet(to: Destination): Promise<TrainingSet> {
  const { labels, dataClassNames = [] } = to.dataLabels;
  const format = (await objectFormatOf(to.paths[0], 'train')) ?? 'coco';
  // VOC has no list of classes, and the others have ids that a further path cannot add to.
  const classNames = format === 'voc' ? [...new Set([...dataClassNames, ...labels])] : dataClassNames;
  const stray = labels.find((name) => !classNames.includes(name));
  if (stray !== undefined)
    throw new UserError(
      `${to.paths[0]} does not list the class ${quote(stray)}, which other training data has. Give all one list.`,
    );
  const outputOf = classNames.map((name, place): [string, number] => [name, place]);
  const { main, pictures, add, finish } = FORMATS[format](to, classNames);
  return {
    format,
    main,
    view: ownSizeView(to),
    async add(entry) {
      const [clean] = truthsOf([entry.label], { outputOf });
      const truth = entry.geometry ? move(clean, entry.geometry) : clean;
      await add(entry, sizeOf(entry.sample as Image), {
        ...truth,
        objects: truth.objects.filter(({ box }) => areaOf(box) > 0),
      });
      return savePicture(to, pictures, entry);
    },
    finish,
  };
}
