import { resolve } from 'node:path';
import envPaths from 'env-paths';

const userFolders = envPaths('aeb', { suffix: '' });

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** Where one stack keeps its databases, artifacts and logs. Root's default is one that `nobody` can reach. */
export function homeFolder(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.AEB_HOME || (isRoot() ? '/var/lib/aeb' : userFolders.data));
}

/** Where programs are installed, once for all homes of a user. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.AEB_CACHE || (isRoot() ? '/var/cache/aeb' : userFolders.cache));
}
