import { OtherTask, UserError } from '../../../../core/util/errors.js';
import type { SourceOptions, SourceReader } from '../source.js';
import { findLayout, isCocoFile, subfolders } from './layout.js';

const FORMAT_NAMES = { coco: 'COCO', yolo: 'YOLO', voc: 'Pascal VOC' };

async function refuseObjectSet(path: string, { role }: SourceOptions): Promise<void> {
  const layout = await findLayout(path, role);
  if (!layout || (layout.format === 'coco' && !(await isCocoFile(layout.files[0])))) return;
  throw new OtherTask(
    'detection',
    `${path} holds boxes in the ${FORMAT_NAMES[layout.format]} format, which are the labels of a detector. ` +
      'Set task: detection, or name data with a label for each picture.',
  );
}

/**
 * Gives the reader of classes that `detect` finds, and throws `OtherTask` for detection data. Pictures with boxes
 * somewhere near them may still be a classifier's, so boxes are only looked for where `detect` fails, or where it would
 * take `images` for a class or a list of VOC's for a manifest.
 */
export async function unlessObjectSet(
  path: string,
  options: SourceOptions,
  detect: () => Promise<SourceReader>,
): Promise<SourceReader> {
  const parts = options.labelled === false ? [] : await subfolders(path, /^(images|JPEGImages|annotations)$/i);
  if (parts.length > 0 || /[\\/]ImageSets[\\/].*\.txt$/i.test(path)) await refuseObjectSet(path, options);
  return detect().catch(async (error: unknown) => {
    if (error instanceof UserError) await refuseObjectSet(path, options);
    throw error;
  });
}
