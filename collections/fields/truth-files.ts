// A collection's truths in the format of their field, for other tools. A replay reads none of them.
import type { Size } from '../../core/samples/geometry.js';
import type { Target } from '../../core/samples/target.js';
import type { Image } from '../../domains/image/image.js';
import type { Detections, Objects } from '../../tasks/detection/truth.js';
import { resizedMask } from '../../tasks/segmentation/mask.js';
import { maskOf, type Regions } from '../../tasks/segmentation/truth.js';
import { writeBelow } from '../exported.js';
import { COCO_FOLDER, CocoSet, categoriesOf } from './coco.js';
import { maskPng } from './masks.js';

/** The name of the clean set. Each challenge's has its id. */
export const ORIGINALS = 'originals';

interface Row {
  file?: string;
  source_index: number;
  sample: unknown;
  /** As the sample's change has moved it. */
  truth: unknown;
  prediction: unknown;
}

/** Takes one set after the other. */
export interface TruthFiles {
  add(set: string, row: Row): Promise<void>;
  finish?(set: string): Promise<void>;
}

export const sizeOf = ({ width, height }: Image): Size => [width, height];

function cocoFiles(folder: string, target: Target): TruthFiles {
  const classes = categoriesOf(target);
  let coco = new CocoSet(classes);
  return {
    async add(_set, { file = '', source_index: id, sample, truth, prediction }) {
      coco.add(
        { id, file_name: file },
        sizeOf(sample as Image),
        truth as Objects,
        (prediction as Detections).detections,
      );
    },
    async finish(set) {
      const description = `${set}. File names are relative to the folder of collection.json.`;
      await writeBelow(folder, `${COCO_FOLDER}/instances_${set}.json`, coco.instancesText(description));
      await writeBelow(folder, `${COCO_FOLDER}/detections_${set}.json`, coco.resultsText());
      coco = new CocoSet(classes);
    },
  };
}

/** Each pixel is a place in the collection's `classNames`, or 255 where it is not judged. */
function maskFiles(folder: string): TruthFiles {
  return {
    async add(set, { source_index: id, sample, truth }) {
      const mask = resizedMask(maskOf(truth as Regions), sizeOf(sample as Image));
      await writeBelow(
        folder,
        `masks/${set}/${id}.png`,
        await maskPng({ ...mask, values: mask.classes, isColour: false }),
      );
    },
  };
}

const BY_TASK = new Map<string | undefined, typeof cocoFiles>([
  ['detection', cocoFiles],
  ['segmentation', maskFiles],
]);

export function truthFilesOf(folder: string, target: Target): TruthFiles | undefined {
  return BY_TASK.get(target.task)?.(folder, target);
}
