// What the build scripts know about the checkout. It uses no package, since none may be installed yet.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');
export const dist = join(root, 'dist');
export const STAMP = join(dist, 'sources-id');

export const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

export function sourcesIn(folder) {
  if (!existsSync(join(root, folder)) || folder === 'bench/out') return [];
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? sourcesIn(path) : /^[^.].*\.ts$/.test(entry.name) ? [path] : [];
  });
}

export function hashOfFiles(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(`${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest('hex');
}

/** By content, since a deleted file or one restored with its old time changes the build too. */
export function sourcesId() {
  const sources = readJson('tsconfig.json').include.flatMap(sourcesIn).sort();
  const scripts = ['build', 'bundle', 'kernels'].map((name) => `scripts/${name}.mjs`);
  return hashOfFiles([...sources, 'package.json', 'tsconfig.json', ...scripts]);
}
