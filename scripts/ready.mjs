// Installs and builds whatever is missing or out of date, so that each npm script works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dist, readJson, root, STAMP, sourcesId } from './checkout.mjs';

const LOCK = join(dist, '.lock');
/** By then a lock's process id may be another process's. */
const LOCK_EXPIRY_MS = 15 * 60_000;

function run(what, command, args) {
  console.error(what);
  // Standard output stays clean for `--json`.
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (error) console.error(error.message);
  if (status !== 0) process.exit(1);
}

function isInstalled() {
  const { dependencies, devDependencies } = readJson('package.json');
  return Object.entries({ ...dependencies, ...devDependencies }).every(([name, version]) => {
    const manifest = `node_modules/${name}/package.json`;
    return existsSync(join(root, manifest)) && readJson(manifest).version === version;
  });
}

const isBuilt = () => existsSync(STAMP) && readFileSync(STAMP, 'utf8') === sourcesId();

function isLockAbandoned() {
  try {
    const pid = Number(readFileSync(LOCK, 'utf8'));
    if (pid) process.kill(pid, 0);
    return Date.now() - statSync(LOCK).mtimeMs > LOCK_EXPIRY_MS;
  } catch (error) {
    return error.code === 'ESRCH';
  }
}

async function lock() {
  mkdirSync(dist, { recursive: true });
  for (;;) {
    try {
      writeFileSync(LOCK, String(process.pid), { flag: 'wx' });
      process.once('exit', () => rmSync(LOCK, { force: true }));
      return;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      if (isLockAbandoned()) rmSync(LOCK, { force: true });
      else await sleep(100);
    }
  }
}

// `npm ci --omit=dev` runs `prepare` too, and wants neither the build's packages nor a build.
const isProductionInstall =
  process.env.npm_lifecycle_event === 'prepare' && process.env.NODE_ENV === 'production' && existsSync(STAMP);

if (!isProductionInstall && (existsSync(LOCK) || !isInstalled() || !isBuilt())) {
  await lock();
  if (!isInstalled()) {
    // No package needs its install script, and onnxruntime-node's would download CUDA. The last two flags undo what
    // an outer `npm install -g` or `npm pack --dry-run` hands down.
    const flags = [
      '--include=dev',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
      '--global=false',
      '--dry-run=false',
    ];
    run('Installing packages...', 'npm', ['ci', ...flags]);
  }
  if (!isBuilt()) run('Building...', process.execPath, ['scripts/build.mjs']);
}
