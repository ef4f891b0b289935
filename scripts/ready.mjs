// Installs and builds whatever is missing or out of date, so that each npm script works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

function run(what, command, args) {
  console.error(what);
  // Standard output stays clean for `--json`.
  const { status } = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    env: { ...process.env, ONNXRUNTIME_NODE_INSTALL: 'skip' },
  });
  if (status !== 0) process.exit(1);
}

const { dependencies, devDependencies } = readJson('package.json');
const installed = Object.entries({ ...dependencies, ...devDependencies }).every(([name, version]) => {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(join(root, manifest)) && readJson(manifest).version === version;
});
if (!installed) run('Installing packages...', 'npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);

const builtAt = changedAt('dist/build-id');
const sources = readJson('tsconfig.json')
  .include.filter((folder) => existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts'));
if (!installed || sources.some((file) => changedAt(file) > builtAt)) {
  run('Building...', process.execPath, ['scripts/build.mjs']);
}
