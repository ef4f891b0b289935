import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { UserError } from '../../../../core/util/errors.js';
import { listSubfolders, walkFiles } from '../../../../files/walk.js';
import { quote } from '../../../../files/wording.js';
import type { Image, ImageView } from '../../image.js';
import { fitToView } from '../../preprocess/fit.js';
import { IMAGE_NAME } from '../../read/folders.js';
import { decodeFile } from '../../read/records.js';
import { withEightBits } from '../../read/stored-pixels.js';
import { UnreadableSample } from '../../read/unreadable.js';
import type { CleanSample, PublishedCorruptions, PublishedImage } from './published.js';
import { CORRUPTIONS, SEVERITIES } from './suite.js';

/** The `WNID/FILE` paths under one severity's folder, by the file's name without its extension. */
type Listing = Map<string, string[]>;

/** Files lie at `[GROUP/]NAME/SEVERITY/WNID/FILE.JPEG`. Null if the folder has no such corruption. */
export async function openImageNetC(root: string): Promise<PublishedCorruptions | null> {
  const folders = await findCorruptionFolders(root);
  if (Object.keys(folders).length === 0) return null;
  // All 95 folders hold the same 50,000 paths, so one listing serves until it fails to find a file.
  let listing: Listing = new Map();

  async function locate(folder: string, sample: CleanSample): Promise<string> {
    const known = lookUp(listing, sample);
    if (known && existsSync(join(folder, known))) return known;
    listing = await listImages(folder);
    const found = lookUp(listing, sample);
    if (found) return found;
    throw new UserError(
      `${folder} has no file that matches the sample ${quote(sample.name)}. Evaluate on the ImageNet validation ` +
        'images under their original names, and check that the archive is fully unpacked.',
    );
  }

  return {
    kind: 'imagenet-c',
    names: Object.keys(folders),
    async read(name, severity, samples, view) {
      const folder = join(folders[name], String(severity));
      const results: PublishedImage[] = [];
      for (const sample of samples) {
        const path = await locate(folder, sample);
        results.push({ image: await readCropped(join(folder, path), view), label: posix.dirname(path) });
      }
      return results;
    },
  };
}

async function findCorruptionFolders(root: string): Promise<Record<string, string>> {
  const parents = [root, ...(await listSubfolders(root)).map((group) => join(root, group))];
  const folders: Record<string, string> = {};
  for (const { name } of CORRUPTIONS) {
    const hasSeverity = (folder: string, severity: number): boolean => existsSync(join(folder, String(severity)));
    const folder = parents
      .map((parent) => join(parent, name))
      .find((candidate) => SEVERITIES.some((severity) => hasSeverity(candidate, severity)));
    if (!folder) continue;
    const missing = SEVERITIES.filter((severity) => !hasSeverity(folder, severity));
    if (missing.length > 0)
      throw new UserError(`${folder} lacks severity ${missing.join(', ')}. Unpack its archive again.`);
    folders[name] = folder;
  }
  return folders;
}

async function listImages(folder: string): Promise<Listing> {
  const listing: Listing = new Map();
  for await (const path of walkFiles(folder)) {
    if (!IMAGE_NAME.test(path) || path.split('/').length !== 2) continue;
    const stem = posix.parse(path).name;
    listing.set(stem, [...(listing.get(stem) ?? []), path]);
  }
  return listing;
}

/** Where several classes have a file of that name, the sample's own folder decides. */
function lookUp(listing: Listing, sample: CleanSample): string | undefined {
  const { dir, name } = posix.parse(sample.name.replaceAll('\\', '/'));
  const paths = listing.get(name) ?? [];
  return paths.length === 1 ? paths[0] : paths.find((path) => posix.dirname(path) === posix.basename(dir));
}

/** The files are centre crops already, so they are scaled to cover the view and not cropped a second time. */
async function readCropped(path: string, view: ImageView): Promise<Image> {
  try {
    return fitToView(withEightBits(await decodeFile(path)), { ...view, resize: Math.max(view.width, view.height) });
  } catch (error) {
    if (error instanceof UnreadableSample) throw new UserError(`${path}: ${error.message}. Unpack its archive again.`);
    throw error;
  }
}
