// Joins each program with the packages that it loads. Node then reads a few files in place of a thousand, which halves
// the start of every command. The library stays as the compiler wrote it.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { build } from 'esbuild';
import { dist, readJson, root } from './checkout.mjs';

const PROGRAMS = ['client/bin.js', 'worker/main.js', 'worker/compute-process.js'];
export const CHUNKS = 'chunks';

/** Plain JavaScript that nearly every start loads. Any other package is loaded from its own folder. */
const JOINED =
  /^(@huggingface\/tokenizers|@petamoriken|commander|croner|csv-|drizzle-orm|hyparquet|lru-cache|postgres|protobufjs|throttleit|yaml|yauzl|zod)/;

function isJoined({ path, importer, kind }) {
  if (!importer.startsWith(dist + sep)) return true;
  // A joined CommonJS package would give `import()` no named exports.
  if (kind === 'dynamic-import') return false;
  // A worker loads Temporal's packages through its native part anyway, and a second copy would only cost time.
  return JOINED.test(path) || (path === '@temporalio/client' && importer.startsWith(join(dist, 'client')));
}

const onlyJoined = {
  name: 'only-joined',
  setup: ({ onResolve }) => onResolve({ filter: /^[^./]/ }, (found) => (isJoined(found) ? null : { external: true })),
};

function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = readJson(join(folder, 'package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice|unlicense)/i.test(file));
    const texts = files.map((file) => readFileSync(join(root, folder, file), 'utf8'));
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  return notices.join(`\n${'-'.repeat(80)}\n`);
}

export async function bundlePrograms() {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: PROGRAMS.map((program) => join(dist, program)),
    outdir: dist,
    allowOverwrite: true,
    chunkNames: `${CHUNKS}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    // Names stay as they are, so stack traces can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    // Joined CommonJS packages require Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module';const require = requireFrom(import.meta.url);",
    },
    plugins: [onlyJoined],
    metafile: true,
    logLevel: 'error',
  });
  mkdirSync(join(dist, CHUNKS), { recursive: true });
  for (const file of readdirSync(join(dist, CHUNKS))) {
    if (!(`dist/${CHUNKS}/${file}` in metafile.outputs)) rmSync(join(dist, CHUNKS, file));
  }
  writeFileSync(join(dist, CHUNKS, 'LICENCES.txt'), licencesOf(Object.keys(metafile.inputs)));
}
