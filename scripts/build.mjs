// Compiles the sources and the WebAssembly, bundles the programs and workflows, and stamps the result with a hash of itself.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { bundlePrograms, CHUNKS } from './bundle.mjs';
import { dist, root, STAMP, sourcesId } from './checkout.mjs';
import { buildKernels } from './kernels.mjs';

const sources = sourcesId();
rmSync(STAMP, { force: true });

// Types are checked by `npm run typecheck`; leaving that out here keeps a first run quick.
const compiler = join(root, 'node_modules/typescript/bin/tsc');
const compiling = once(
  spawn(process.execPath, [compiler, '--noCheck'], { cwd: root, stdio: ['ignore', 2, 2] }),
  'exit',
);
await buildKernels();
const [status] = await compiling;
if (status !== 0) process.exit(1);

// Only what has lost its source goes, since a worker may be running from the rest.
for (const file of readdirSync(dist, { recursive: true })) {
  const source = file.replace(/\.(js|d\.ts)$/, '.ts');
  const isBundled = file === 'workflow-bundle.js' || file.startsWith(CHUNKS);
  if (source !== file && !isBundled && !existsSync(join(root, source))) rmSync(join(dist, file));
}

const [{ code }] = await Promise.all([
  bundleWorkflowCode({ workflowsPath: join(dist, 'worker/workflows.js'), logger: new DefaultLogger('ERROR') }),
  bundlePrograms(),
]);
writeFileSync(join(dist, 'workflow-bundle.js'), code);
chmodSync(join(dist, 'client/bin.js'), 0o755);

const hash = createHash('sha256');
for (const file of readdirSync(dist, { recursive: true }).sort()) {
  if (/\.(js|wasm)$/.test(file) && file !== 'workflow-bundle.js') hash.update(readFileSync(join(dist, file)));
}
writeFileSync(join(dist, 'build-id'), `${hash.digest('hex').slice(0, 16)}\n`);
writeFileSync(STAMP, sources);
