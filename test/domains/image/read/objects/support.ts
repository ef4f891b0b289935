import { join } from 'node:path';
import type { DataConfig } from '../../../../../core/config/schema.js';
import type { Role } from '../../../../../domains/domain.js';
import { encodePng } from '../../../../../domains/image/read/codec.js';
import { objectReader } from '../../../../../domains/image/read/objects/index.js';
import type { Annotation } from '../../../../../tasks/detection/truth.js';
import { picture, viewOf } from '../../../../support/image-data.js';
import { collect, folderWith } from '../../../../support/scratch-files.js';

export type Files = Record<string, string | Uint8Array>;

/** 100 wide and 50 high. */
export const png = await encodePng(picture(0, 50, 100));

/** A cat from (10, 10) to (50, 40) in that picture, as each format has it and as it is read. */
export const CAT = { name: 'cat', box: [0.1, 0.2, 0.5, 0.8] };
export const ROW = '0 0.3 0.5 0.4 0.6\n';

export function coco(changes: object = {}, annotation: object = {}, image: object = {}): string {
  return JSON.stringify({
    images: [{ id: 1, file_name: 'a.png', width: 100, height: 50, ...image }],
    annotations: [{ id: 9, image_id: 1, category_id: 3, bbox: [10, 10, 40, 30], ...annotation }],
    categories: [{ id: 3, name: 'cat' }],
    ...changes,
  });
}

export const bndbox = (edges: unknown[]): string =>
  `<bndbox>${['xmin', 'ymin', 'xmax', 'ymax'].map((edge, i) => `<${edge}>${edges[i]}</${edge}>`).join('')}</bndbox>`;

export function voc(
  objects = `<object><name>cat</name>${bndbox([11, 11, 50, 40])}</object>`,
  size = [100, 50],
): string {
  const sides = `<size><width>${size[0]}</width><height>${size[1]}</height></size>`;
  return `<?xml version="1.0"?>\n<annotation><filename>a.png</filename>${sides}${objects}</annotation>`;
}

export const dataWith = (keys: object = {}): DataConfig => ({ groups: [], ...keys }) as unknown as DataConfig;

export async function readPath(path: string, keys: object = {}, role?: Role) {
  const source = await objectReader.open(path, dataWith(keys), role);
  const loading = (await collect(source.records())).map(async ({ name, label, groups, load }) => {
    const loaded = await load(viewOf(8, 8));
    if ('unreadable' in loaded) return { name, unreadable: loaded.unreadable };
    const annotation: Partial<Annotation> = JSON.parse((loaded.label ?? label) || '{}');
    return { name, groups, ...annotation };
  });
  const records: ({ name: string; unreadable?: string } & Partial<Annotation>)[] = await Promise.all(loading);
  return { ...source, records };
}

export const read = (files: Files, path = '', keys: object = {}, role?: Role): ReturnType<typeof readPath> =>
  readPath(join(folderWith(files), path), keys, role);
