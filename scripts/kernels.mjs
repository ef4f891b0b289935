// Compiles the AssemblyScript pixel loops to dist/kernels.wasm, unless that is of the same sources and compiler.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dist, hashOfFiles, root, sourcesIn } from './checkout.mjs';

const FOLDER = 'domains/image/wasm/assembly';
const OUTPUT = join(dist, 'kernels.wasm');
const STAMP = join(dist, 'kernels-id');

// No relaxed SIMD, whose results depend on the processor. The first 16 MB spare most runs from growing the memory.
const FLAGS = '--enable simd --optimizeLevel 3 --shrinkLevel 0 --noAssert --runtime stub --initialMemory 256'.split(
  ' ',
);
// Warning 112 is about vectors that reach JavaScript, and comes for those that pass between the sources as well.
const QUIET = ['--disableWarning', '112'];

export async function buildKernels() {
  const sources = sourcesIn(FOLDER);
  if (sources.length === 0) return;
  const id = hashOfFiles([...sources.sort(), 'scripts/kernels.mjs', 'node_modules/assemblyscript/package.json']);
  if (existsSync(OUTPUT) && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === id) return;
  const { main } = await import('assemblyscript/asc');
  const files = [`${FOLDER}/index.ts`, '--baseDir', root, '--outFile', OUTPUT];
  const { error } = await main([...files, ...FLAGS, ...QUIET], { stdout: process.stderr, stderr: process.stderr });
  if (error) throw error;
  writeFileSync(STAMP, id);
}
