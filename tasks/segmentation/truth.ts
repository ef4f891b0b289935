import { z } from 'zod';
import type { Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { quote } from '../../files/wording.js';
import {
  areasOf,
  IGNORED,
  type Mask,
  MOST_CLASSES,
  type PackedMask,
  packedSchema,
  packMask,
  unpackMask,
} from './mask.js';

/** A picture's label as a reader gives it, in JSON. Each pixel is a place in `names`, or `IGNORED`. */
export interface MaskAnnotation extends PackedMask {
  /** The data's names for the classes in this mask. */
  names: string[];
}

const labels = z.array(z.number().int().min(0).max(IGNORED));

/** A truth. All the pixels of one class are a region. */
export const regionsSchema = packedSchema.extend({
  /** The model's class for each stored value, or `IGNORED`. */
  labels,
  /** Regions that do not count, such as one that a change has mostly covered or moved out of the frame. */
  leftOut: labels.optional(),
  /** Only in a change's truth: the regions that the model finds in the clean picture, and its false alarms there. */
  found: labels.optional(),
  alarms: labels.optional(),
});

export type Regions = z.output<typeof regionsSchema>;

/** The model's class for each pixel, or `IGNORED`. */
export const maskOf = (truth: Regions): Mask => unpackMask(truth, truth.labels);

/** The classes of a truth's regions, in order. One that a change has moved out of the frame keeps its place. */
export function classesOf(truth: Regions): number[] {
  return [...new Set(truth.labels)].filter((label) => label !== IGNORED).sort((a, b) => a - b);
}

/** The truth of a mask of the model's classes. A very large mask is reduced. */
export function truthOf(mask: Mask): Regions {
  const areas = areasOf(mask);
  const present = range(MOST_CLASSES).filter((label) => areas[label] > 0);
  const places = new Uint8Array(256).fill(IGNORED);
  for (const [place, label] of present.entries()) places[label] = place;
  return { ...packMask({ ...mask, classes: mask.classes.map((label) => places[label]) }), labels: present };
}

export function truthsOf(annotations: string[], { outputOf }: Pick<Target, 'outputOf'>): Regions[] {
  const outputs = new Map(outputOf);
  const labelOf = (name: string): number => {
    const label = outputs.get(name);
    if (label !== undefined) return label;
    // A reader lists the classes of some of its masks only.
    throw new UserError(
      `A mask has the class ${quote(name)}, which the model does not have. Map it in data.classMap, to null to leave it out.`,
    );
  };
  return annotations.map((text) => {
    const { size, runs, names }: MaskAnnotation = JSON.parse(text);
    return { size, runs, labels: names.map(labelOf) };
  });
}
