import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { messageOf, UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { quote } from '../../files/wording.js';
import { hashFile } from '../../system/files.js';
import { cacheFolder } from '../../system/folders.js';
import { packagePath } from '../../system/package.js';
import { likelyCause } from '../../system/programs/crash.js';
import { withLock } from '../../system/programs/lock.js';
import { provideExportPython } from '../../system/programs/python.js';
import { lastLines } from '../../system/programs/run.js';
import { NOT_RUNNABLE_EXITS, startShell } from '../../system/programs/shell.js';
import { readModelConfig } from '../companions.js';
import { neededFiles, needsExport, type SavedKind, savedKind } from './saved-model.js';

const PACKAGE = 'aeb_export';
const HOME = packagePath('models', 'export');

export interface ExportOptions {
  log?: (line: string) => void;
  env?: NodeJS.ProcessEnv;
  /** It serves the search and is not under test, so it may be a masked language model. */
  isAuxiliary?: boolean;
}

interface Job extends Required<Omit<ExportOptions, 'isAuxiliary'>> {
  /** As the user knows it. */
  name: string;
  kind: SavedKind;
  source: string;
}

async function runExporter({ name, kind, source, log, env }: Job, out: string): Promise<void> {
  const python = await provideExportPython(log, env);
  log(`Exporting ${name} to ONNX (first use only)...`);
  // Offline, the libraries can fetch nothing that a config points to. The user's own packages would shadow the pinned ones.
  const settings = { HF_HUB_OFFLINE: '1', ...(!env.AEB_PYTHON && { PYTHONNOUSERSITE: '1', PYTHONPATH: '' }) };
  const { child, ended } = startShell(
    '',
    [python, '-B', '-m', PACKAGE, kind, source, out],
    { ...env, ...settings },
    HOME,
  );
  const said = text(child.stderr);
  let refusal: string | undefined;
  createInterface(child.stdout).on('line', (line) => {
    // Native code may print here too.
    if (!/^\{"(progress|refusal)": /.test(line)) return;
    const event: { progress?: string; refusal?: string } = JSON.parse(line);
    if (event.progress) log(event.progress);
    refusal ??= event.refusal;
  });
  const [code, signal] = await ended;
  if (refusal) throw new UserError(`${name} cannot be exported: ${refusal}.`);
  if (NOT_RUNNABLE_EXITS.includes(code ?? 0))
    throw new UserError(`${python} cannot be run. Point AEB_PYTHON at a Python, or unset it.`);
  if (code === 0) return;
  const cause = likelyCause(code, signal, 'export it on a larger machine');
  throw new Error(`The export of ${name} broke off. ${cause}\n${lastLines(await said, 12)}`.trim());
}

/** aeb tokenizes with another library than Transformers, so the two are compared like the graphs. */
async function checkTokenizer(folder: string, name: string): Promise<void> {
  const { TextTokenizer } = await import('../text/tokenizer.js');
  const tokenizer = await TextTokenizer.open(folder, name);
  const expected: { texts: string[]; ids: number[] }[] = JSON.parse(
    await readFile(join(folder, 'tokens.json'), 'utf8'),
  );
  const other = expected.find(({ texts, ids }) => String(tokenizer.encode(texts, Infinity).ids) !== String(ids));
  if (!other) return;
  throw new UserError(
    `${name} cannot be exported: aeb would tokenize ${quote(other.texts.join(' '))} otherwise than Transformers does. ` +
      'Give it as a Python function, model.py:predict.',
  );
}

async function hashesOf(folder: string, files: string[]): Promise<string[][]> {
  return Promise.all(files.toSorted().map(async (file) => [file, await hashFile(join(folder, file))]));
}

/**
 * The folder with the ONNX file of the model that is saved in `source`, exported and checked on first use. It is found
 * again by `revision`, or without one by the content of its files.
 */
export async function exportModel(
  source: string,
  { name = source, revision }: { name?: string; revision?: string },
  { log = () => {}, env = process.env, isAuxiliary }: ExportOptions = {},
): Promise<string> {
  const kind = savedKind(await readModelConfig(source), name, isAuxiliary);
  const files = neededFiles(await readdir(source), kind, name);
  const content = (): Promise<unknown> =>
    hashesOf(source, files).catch((error: unknown) => {
      throw new UserError(
        `The files of ${name} cannot be read (${messageOf(error)}). Check them and their permissions.`,
      );
    });
  const identity = revision ?? (await content());
  const scripts = (await readdir(join(HOME, PACKAGE))).filter((file) => file.endsWith('.py'));
  const key = hashOf([identity, await hashesOf(join(HOME, PACKAGE), scripts)]).slice(0, 16);
  const root = join(cacheFolder(env), 'exports', key);
  // A model is named after its folder.
  const folder = join(root, basename(resolve(source)));
  if (existsSync(folder)) return folder;

  const work = async (): Promise<void> => {
    if (existsSync(folder)) return;
    const unfinished = join(root, '.unfinished');
    await rm(unfinished, { recursive: true, force: true });
    await mkdir(unfinished);
    try {
      // A folder of its own, since the exporter of a killed command may live for some seconds more.
      const out = await mkdtemp(join(unfinished, 'export-'));
      await runExporter({ name, kind, source: resolve(source), log, env }, out);
      if (kind === 'text') await checkTokenizer(out, name);
      if (!revision && hashOf(await content()) !== hashOf(identity))
        throw new UserError(`${name} changed while it was being exported. Try again once its files are complete.`);
      await rename(out, folder);
    } finally {
      await rm(unfinished, { recursive: true, force: true });
    }
  };
  await mkdir(root, { recursive: true }).catch((error: unknown) => {
    throw new UserError(`Cannot export into ${root}: ${messageOf(error)}. Set AEB_CACHE to a folder you can write.`);
  });
  await withLock(join(root, '.export'), work, () => log(`Waiting for another export of ${name} to finish...`));
  return folder;
}

/** A folder that Transformers or timm saved becomes that of its export. Any other path stays as it is. */
export async function withExport(path: string, options: ExportOptions = {}): Promise<string> {
  const [files, inner] = await Promise.all([path, join(path, 'onnx')].map((each) => readdir(each).catch(() => [])));
  return needsExport([...files, ...inner.map((file) => `onnx/${file}`)]) ? exportModel(path, {}, options) : path;
}
