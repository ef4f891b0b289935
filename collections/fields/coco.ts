// COCO's instances and results files.
import { z } from 'zod';
import type { Size } from '../../core/samples/geometry.js';
import type { Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { areaOf, type Detection, LABEL, SCORE } from '../../tasks/detection/boxes.js';
import type { Objects } from '../../tasks/detection/truth.js';

export const COCO_FOLDER = 'coco';

export interface Category {
  id: number;
  name: string;
}

/** The data's own, and for each of the model's classes the id that it is scored as. */
export function categoriesOf({
  dataLabels,
  outputOf,
  classNames,
}: Pick<Target, 'dataLabels' | 'outputOf' | 'classNames'>): { categories: Category[]; idOf(label: number): number } {
  if (!dataLabels || outputOf.length === 0) {
    const categories = classNames.map((name, id) => ({ id, name }));
    return { categories, idOf: (label) => label };
  }
  const { labels, dataClassNames = labels, dataClassIds = range(dataClassNames.length) } = dataLabels;
  const categories = dataClassNames.map((name, place) => ({ id: dataClassIds[place], name }));
  const outputs = new Map(outputOf);
  const ids = new Map<number | undefined, number>();
  // Where several of the data's classes are one of the model's, the one with its name stands for all.
  for (const { id, name } of categories) {
    const label = outputs.get(name);
    if (!ids.has(label) || name === classNames[label ?? -1]) ids.set(label, id);
  }
  return { categories, idOf: (label) => ids.get(label) as number };
}

const rounded = (pixels: number): number => Number(pixels.toFixed(5));

function bboxOf([left, top, right, bottom]: readonly number[], [width, height]: Size): number[] {
  return [left * width, top * height, (right - left) * width, (bottom - top) * height].map(rounded);
}

/** One set of pictures. Its boxes are in the pixels of the files that are written, whatever size a truth was read at. */
export class CocoSet {
  private readonly images: object[] = [];
  private readonly annotations: object[] = [];
  private readonly results: object[] = [];

  constructor(private readonly classes: ReturnType<typeof categoriesOf>) {}

  add(picture: { id: number; file_name: string }, size: Size, truth: Objects, detections: Detection[] = []): void {
    const { id } = picture;
    const { idOf } = this.classes;
    const scale = (size[0] * size[1]) / (truth.size[0] * truth.size[1]);
    this.images.push({ ...picture, width: size[0], height: size[1] });
    for (const { box, label, area, leftOut } of truth.objects) {
      // What has left the frame has no box.
      if (leftOut && areaOf(box) === 0) continue;
      this.annotations.push({
        // pycocotools takes the id 0 for no match.
        id: this.annotations.length + 1,
        image_id: id,
        category_id: idOf(label),
        bbox: bboxOf(box, size),
        area: rounded(area * scale),
        iscrowd: Number(leftOut !== undefined),
      });
    }
    for (const each of detections)
      this.results.push({ image_id: id, category_id: idOf(each[LABEL]), bbox: bboxOf(each, size), score: each[SCORE] });
  }

  instancesText(description: string): string {
    const { images, annotations, classes } = this;
    return JSON.stringify({ info: { description }, licenses: [], images, annotations, categories: classes.categories });
  }

  resultsText(): string {
    return JSON.stringify(this.results);
  }
}

const ofPictures = z.array(z.looseObject({ image_id: z.number() }));
const fileSchema = z.union([
  ofPictures,
  z.looseObject({ images: z.array(z.looseObject({ id: z.number() })), annotations: ofPictures }),
]);

/** An instances or a results file, with these pictures alone. */
export function withPictures(path: string, content: unknown, ids: Set<number>): string {
  const { data } = fileSchema.safeParse(content);
  if (!data) throw new UserError(`${path} is no COCO file. Remove it, or export the collection again.`);
  const kept = <T extends { image_id: number }>(list: T[]): T[] => list.filter(({ image_id }) => ids.has(image_id));
  return JSON.stringify(
    Array.isArray(data)
      ? kept(data)
      : { ...data, images: data.images.filter(({ id }) => ids.has(id)), annotations: kept(data.annotations) },
  );
}
