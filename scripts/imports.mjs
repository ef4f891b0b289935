// Fails if a source file imports against the direction of docs/architecture.md. Usage: imports.mjs [ROOT]
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { root as checkout } from './checkout.mjs';

const FOUNDATION = ['core', 'domains/files', 'compute', 'domains', 'db'];

/** What each part may import besides itself. Each folder under `domains` is a part of its own. */
const ALLOWED = {
  core: [],
  workflows: ['core'],
  'domains/files': ['core'],
  compute: ['core', 'domains/files'],
  domains: ['core', 'domains/files', 'compute'],
  db: FOUNDATION,
  report: FOUNDATION,
  activities: FOUNDATION,
  worker: [...FOUNDATION, 'activities'],
  client: [...FOUNDATION, 'activities', 'report', 'worker'],
};

/** A ranker's documents are changed by the text operators. */
const BORROWED = { retrieval: 'text' };

/** These parts do no I/O, so they take only packages that do none. */
const PACKAGES = {
  core: /^(zod|fastest-levenshtein|node:crypto)$/,
  workflows: /^@temporalio\/(workflow|common)$/,
};

const IMPORT = /^(?:import|export)(\s+type\b)?(?:[^;'"`]*?\bfrom)?\s*'([^']+)'|\bimport\(\s*'([^']+)'/gm;

const partOf = (path) => (path.startsWith('domains/files/') ? 'domains/files' : path.split('/')[0]);
const domainOf = (path) => /^domains\/(?!files\/)([^/]+)\//.exec(path)?.[1];

function problemOf(file, specifier, isType) {
  const part = partOf(file);
  if (!specifier.startsWith('.')) return PACKAGES[part]?.test(specifier) === false && `${part} does no I/O`;
  const target = posix.join(posix.dirname(file), specifier);
  const [from, to] = [domainOf(file), domainOf(target)];
  if (from && to && from !== to && BORROWED[from] !== to) return `the domain ${from} may not import ${to}`;
  const other = partOf(target);
  if (other === part || ALLOWED[part].includes(other)) return false;
  return !(isType && part === 'workflows' && other === 'activities') && `${part} may not import ${other}`;
}

const root = process.argv[2] ?? checkout;
const files = Object.keys(ALLOWED)
  .filter((folder) => !folder.includes('/') && existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${name}`))
  .filter((file) => file.endsWith('.ts'));
for (const file of files.sort()) {
  for (const [, type, named, lazy] of readFileSync(join(root, file), 'utf8').matchAll(IMPORT)) {
    const problem = problemOf(file, named ?? lazy, Boolean(type));
    if (!problem) continue;
    console.error(`${file} imports ${named ?? lazy}, but ${problem}.`);
    process.exitCode = 1;
  }
}
