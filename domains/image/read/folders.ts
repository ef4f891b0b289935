import { join } from 'node:path';
import { surveyLabels } from '../../../files/labels.js';
import { type FileRun, listSubfolders, walkFiles, walkRuns } from '../../../files/walk.js';
import type { ImageView } from '../image.js';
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
  const labelOf = ({ within }: FileRun): string => within.split('/', 1)[0];
  async function* records(): AsyncGenerator<StoredRecord> {
    let position = 0;
    for await (const run of walkRuns(root)) {
      const label = labelOf(run);
      for (const own of run.names) {
        if (!IMAGE_NAME.test(own)) continue;
        const name = run.within + own;
        const file = `${root}/${name}`;
        const decode = isLabelled && !label ? refuseLoose : (view?: ImageView) => decodeFile(file, view);
        yield { position: position++, name, label, file, decode };
      }
    }
  }
  async function* labels(): AsyncGenerator<{ label: string; count: number }> {
    for await (const run of walkRuns(root)) {
      const count = run.names.filter((name) => IMAGE_NAME.test(name)).length;
      if (count > 0) yield { label: labelOf(run), count };
    }
  }
  return {
    async open() {
      const found = await surveyLabels(root, labels(), isLabelled);
      return { labels: found, records, ...(isLabelled && { emptyClasses: await emptyClasses(root) }) };
    },
    async *files() {
      for await (const { name } of records()) yield join(root, name);
    },
  };
}
