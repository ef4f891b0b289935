import { join } from 'node:path';
import { surveyLabels } from '../../../files/labels.js';
import { listSubfolders, walkFiles } from '../../../files/walk.js';
import { decodeFile } from './records.js';
import type { SourceReader, StoredRecord } from './source.js';
import { UnreadableSample } from './unreadable.js';

/** Also has formats that cannot be decoded, so that such files are reported rather than passed over. */
export const IMAGE_NAME = /\.(jpe?g|jpe|jfif|png|webp|tiff?|gif|avif|heic|heif|bmp|p[bgpn]m|jp2|jxl)$/i;

function refuseLoose(): never {
  throw new UnreadableSample('it is in no class folder; move it, or set data.labelled: false');
}

/** A class without samples still takes its place in the order. A folder of other files is no class. */
async function emptyClasses(root: string): Promise<string[]> {
  const empty: string[] = [];
  for (const name of await listSubfolders(root)) {
    if ((await walkFiles(join(root, name)).next()).done) empty.push(name);
  }
  return empty;
}

/** Images at any depth below a folder. If they are labelled, it has a folder for each class. */
export function foldersReader(root: string, isLabelled: boolean): SourceReader {
  async function* records(): AsyncGenerator<StoredRecord> {
    let position = 0;
    for await (const name of walkFiles(root)) {
      if (!IMAGE_NAME.test(name)) continue;
      const label = name.includes('/') ? name.slice(0, name.indexOf('/')) : '';
      const decode = isLabelled && !label ? refuseLoose : () => decodeFile(join(root, name));
      yield { position: position++, name, label, decode };
    }
  }
  return {
    async open() {
      const labels = await surveyLabels(root, records(), isLabelled);
      return { labels, records, ...(isLabelled && { emptyClasses: await emptyClasses(root) }) };
    },
    async *files() {
      for await (const { name } of records()) yield join(root, name);
    },
  };
}
