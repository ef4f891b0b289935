// Fails if source files import against the direction of docs/architecture.md, or in a circle. Usage: imports.mjs [ROOT]
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { root as checkout } from './checkout.mjs';

/** A folder may import those of earlier rows, and none of its own row. */
const LAYERS = [
  ['core'],
  ['system', 'workflows'],
  ['files'],
  ['models', 'tasks'],
  ['domains', 'db'],
  ['engine'],
  ['activities', 'report'],
  ['collections'],
  ['agents'],
  ['pool'],
  ['worker'],
  ['client'],
];

/** Each subfolder of these is one of a kind, and imports no other. */
const KINDS = /^(domains|tasks)\/([^/]+)\//;
/** A ranker's documents are changed by the text operators. */
const BORROWED = { retrieval: 'text' };

/** These folders do no I/O, so they take only packages that do none. */
const PACKAGES = {
  core: /^(zod|fastest-levenshtein|node:crypto)$/,
  workflows: /^@temporalio\/(workflow|common)$/,
};

const IMPORT = /^(?:import|export)(\s+type\b)?(?:[^;'"`]*?\bfrom)?\s*'([^']+)'|\bimport\(\s*'([^']+)'/gm;

const folderOf = (path) => path.split('/')[0];
const layerOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));
const targetOf = (file, specifier) => posix.join(posix.dirname(file), specifier).replace(/\.js$/, '.ts');

function problemOf(file, specifier, isType) {
  const folder = folderOf(file);
  if (!specifier.startsWith('.')) return PACKAGES[folder]?.test(specifier) === false && `${folder} does no I/O`;
  const target = targetOf(file, specifier);
  const other = folderOf(target);
  if (other === folder) {
    const [from, to] = [file, target].map((path) => KINDS.exec(path)?.[2]);
    return from && to && from !== to && BORROWED[from] !== to && `${folder}/${from} may not import ${folder}/${to}`;
  }
  const isEarlier = layerOf(other) >= 0 && layerOf(other) < layerOf(folder);
  const isActivityType = isType && folder === 'workflows' && other === 'activities';
  return !isEarlier && !isActivityType && `${folder} may not import ${other}`;
}

/** Types and lazy imports count too, since a reader has to follow them all the same. */
function* circlesIn(imports) {
  const done = new Set();
  function* visit(file, path) {
    if (path.includes(file)) yield [...path.slice(path.indexOf(file)), file];
    else if (!done.has(file)) {
      for (const next of imports.get(file) ?? []) yield* visit(next, [...path, file]);
      done.add(file);
    }
  }
  for (const file of imports.keys()) yield* visit(file, []);
}

function refuse(line) {
  console.error(line);
  process.exitCode = 1;
}

const root = process.argv[2] ?? checkout;
const files = LAYERS.flat()
  .filter((folder) => existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${name}`))
  .filter((file) => file.endsWith('.ts'));
const imports = new Map(files.sort().map((file) => [file, new Set()]));
for (const [file, targets] of imports) {
  for (const [, type, named, lazy] of readFileSync(join(root, file), 'utf8').matchAll(IMPORT)) {
    const specifier = named ?? lazy;
    const problem = problemOf(file, specifier, Boolean(type));
    if (problem) refuse(`${file} imports ${specifier}, but ${problem}.`);
    if (specifier.startsWith('.')) targets.add(targetOf(file, specifier));
  }
}
for (const circle of circlesIn(imports)) refuse(`These files import in a circle: ${circle.join(' → ')}.`);
