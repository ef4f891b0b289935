import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

function findRoot(folder: string): string {
  return existsSync(join(folder, 'package.json')) ? folder : findRoot(dirname(folder));
}

const root = findRoot(dirname(fileURLToPath(import.meta.url)));

/** A path inside the installed package, the same from the sources and from `dist/`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

export const VERSION: string = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;

/** A hash of the built code, which tells a worker of another build from the current one. */
export function buildId(): string {
  return readFileSync(packagePath('dist', 'build-id'), 'utf8').trim();
}
