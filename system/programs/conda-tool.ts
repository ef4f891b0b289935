import { accessSync, constants, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { cacheFolder } from '../folders.js';

export interface MicromambaBuild {
  version: string;
  file: string;
  sha256: string;
}

const RELEASE_PAGE = 'https://github.com/mamba-org/micromamba-releases/releases/download';
const PLATFORM = `${process.platform}-${process.arch}`;
/** Each file is `bin/micromamba` of conda-forge's package of that version, which is how to check a new checksum. */
const PINNED: Record<string, MicromambaBuild | undefined> = {
  'linux-x64': {
    version: '2.5.0-1',
    file: 'micromamba-linux-64',
    sha256: 'dd9899873602972ae3b9ec02fc11b2fb1ab51f5eab5eacdf23ef385313f22491',
  },
  'linux-arm64': {
    version: '2.5.0-1',
    file: 'micromamba-linux-aarch64',
    sha256: '534dd24fb57a8b72a79b883d69b959d7f1c7958be9918be9ddd907a0ffdfdf0e',
  },
  'darwin-arm64': {
    version: '2.3.3-0',
    file: 'micromamba-osx-arm64',
    sha256: 'aa23d0e01d6f492f43aa86720c0f4c8db91978b81f8af46a852f6c4fcf6737d5',
  },
};
const INSTALL_ONE = 'Put micromamba, mamba or conda on PATH';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function downloadedPath(env: NodeJS.ProcessEnv): string {
  return join(cacheFolder(env), 'bin', 'micromamba');
}

/** The micromamba, mamba or conda on PATH, else a micromamba downloaded earlier, else null. */
export function findCondaTool(env: NodeJS.ProcessEnv): string | null {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = ['micromamba', 'mamba', 'conda'].flatMap((name) => folders.map((folder) => resolve(folder, name)));
  return [...onPath, downloadedPath(env)].find(isExecutable) ?? null;
}

/** A program that installs conda packages; without one, the pinned micromamba is downloaded and checked. */
export async function provideCondaTool(
  log: (line: string) => void,
  env: NodeJS.ProcessEnv,
  build: MicromambaBuild | undefined = PINNED[PLATFORM],
): Promise<string> {
  const found = findCondaTool(env);
  if (found) return found;
  if (!build) throw new UserError(`aeb has no micromamba to download for ${PLATFORM}. ${INSTALL_ONE}.`);

  const url = `${(env.AEB_MICROMAMBA_URL || RELEASE_PAGE).replace(/\/+$/, '')}/${build.version}/${build.file}`;
  log(`Downloading micromamba ${build.version}...`);
  const program = await download(url);
  const hash = sha256(program);
  if (hash !== build.sha256) {
    throw new UserError(
      `The downloaded ${build.file} has the SHA-256 ${hash}, not ${build.sha256}, so it was discarded. ` +
        `${INSTALL_ONE}, or set AEB_MICROMAMBA_URL to a true mirror.`,
    );
  }
  const path = downloadedPath(env);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.part`, program, { mode: 0o755 });
  renameSync(`${path}.part`, path);
  return path;
}

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(600_000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    throw new Error(`Could not download ${url}: ${cause}. ${INSTALL_ONE}, or set AEB_MICROMAMBA_URL to a mirror.`);
  }
}
