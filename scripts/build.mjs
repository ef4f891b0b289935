// Compiles the sources, bundles the workflows and stamps the result with a hash of itself.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

// Types are checked by `npm run typecheck`; leaving that out here keeps a first run quick.
const compiler = join(root, 'node_modules/typescript/bin/tsc');
const compiled = spawnSync(process.execPath, [compiler, '--noCheck'], { cwd: root, stdio: ['ignore', 2, 2] });
if (compiled.status !== 0) process.exit(1);

const { code } = await bundleWorkflowCode({
  workflowsPath: join(dist, 'workflows/index.js'),
  logger: new DefaultLogger('ERROR'),
});
writeFileSync(join(dist, 'workflow-bundle.js'), code);
chmodSync(join(dist, 'client/bin.js'), 0o755);

const hash = createHash('sha256');
for (const file of readdirSync(dist, { recursive: true }).sort()) {
  if (file.endsWith('.js') && file !== 'workflow-bundle.js') hash.update(readFileSync(join(dist, file)));
}
writeFileSync(join(dist, 'build-id'), `${hash.digest('hex').slice(0, 16)}\n`);
