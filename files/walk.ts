import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { explainFileError } from './bytes.js';

interface FolderEntry {
  name: string;
  isFolder: boolean;
}

const JUNK = /^(\.|__MACOSX$|__pycache__$|@eaDir$|\$RECYCLE\.BIN$|lost\+found$|Thumbs\.db$|desktop\.ini$)/i;

/** Code point order, as Python's `sorted`: the same in every locale. */
export function compareText(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** A folder's entries in text order, without hidden and system files. A broken link counts as a file. */
export async function listFolder(folder: string): Promise<FolderEntry[]> {
  const found = await readdir(folder, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(explainFileError(folder, error)),
  );
  const entries: FolderEntry[] = [];
  for (const entry of found) {
    if (JUNK.test(entry.name)) continue;
    const target = entry.isSymbolicLink() ? await stat(join(folder, entry.name)).catch(() => entry) : entry;
    entries.push({ name: entry.name, isFolder: target.isDirectory() });
  }
  return entries.sort((a, b) => compareText(a.name, b.name));
}

export async function listSubfolders(folder: string): Promise<string[]> {
  return (await listFolder(folder)).flatMap(({ name, isFolder }) => (isFolder ? name : []));
}

/** Empty where the folder cannot be listed, which the one around a user's data need not allow. */
export async function listFiles(folder: string): Promise<string[]> {
  return (await listFolder(folder).catch(() => [])).flatMap(({ name, isFolder }) => (isFolder ? [] : name));
}

/** Every file below a folder, as a relative path with `/`. Links are followed, except back into an ancestor. */
export async function* walkFiles(folder: string, ancestors: readonly string[] = []): AsyncGenerator<string> {
  const real = await realpath(folder);
  if (ancestors.includes(real)) return;
  for (const { name, isFolder } of await listFolder(folder)) {
    if (!isFolder) yield name;
    else for await (const below of walkFiles(join(folder, name), [...ancestors, real])) yield `${name}/${below}`;
  }
}

/** The path of the first of these files that the folder has, in any letter case. */
export async function findFile(folder: string, names: readonly string[]): Promise<string | undefined> {
  const files = await listFiles(folder);
  const [match] = names.flatMap((name) => files.filter((file) => file.toLowerCase() === name.toLowerCase()));
  return match && join(folder, match);
}
