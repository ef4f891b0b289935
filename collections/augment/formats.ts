import type { Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { boxSet } from './boxes.js';
import { maskSet } from './masks.js';
import { pictureSet } from './pictures.js';
import { tableSet, textSet } from './rows.js';
import type { Destination, TrainingSet } from './training-set.js';

type Writer = (to: Destination) => Promise<TrainingSet>;

const BY_TASK = new Map<string | undefined, Writer>([
  ['detection', boxSet],
  ['segmentation', maskSet],
]);
const BY_DOMAIN = new Map<string, Writer>([
  ['image', pictureSet],
  ['table', tableSet],
  ['text', textSet],
]);

export function writerFor({ domain, task }: Target): Writer {
  const writer = BY_TASK.get(task) ?? BY_DOMAIN.get(domain);
  if (writer) return writer;
  throw new UserError(
    `aeb augment writes images, tables and text. In the domain "${domain}" a change is no sample of its own: use "harden" in the config.`,
  );
}
