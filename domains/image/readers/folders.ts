import { join } from 'node:path';
import { surveyLabels } from '../../files/labels.js';
import { walkFiles } from '../../files/walk.js';
import { decodeFile, makeRecord } from './records.js';
import type { SourceReader, SourceRecord } from './source.js';

/** Also has formats that cannot be decoded, so that such files are reported rather than passed over. */
export const IMAGE_NAME = /\.(jpe?g|jpe|jfif|png|webp|tiff?|gif|avif|heic|heif|bmp|p[bgpn]m|jp2|jxl)$/i;

/** A folder for each class, with images at any depth below it. */
export function classFoldersReader(root: string): SourceReader {
  async function* records(): AsyncGenerator<SourceRecord> {
    let position = 0;
    for await (const name of walkFiles(root)) {
      if (!IMAGE_NAME.test(name)) continue;
      const label = name.includes('/') ? name.slice(0, name.indexOf('/')) : '';
      yield makeRecord(position++, name, label, () => decodeFile(join(root, name)));
    }
  }
  return {
    open: async () => ({ format: 'class folders', ...(await surveyLabels(root, records())), records }),
    async *files() {
      for await (const { name } of records()) yield join(root, name);
    },
  };
}
