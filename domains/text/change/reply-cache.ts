import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashOf, sha256 } from '../../../core/util/hash.js';
import { cacheFolder } from '../../../system/folders.js';

async function keep(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.${process.pid}`, text);
  await rename(`${path}.${process.pid}`, path);
}

/** Generating costs as much as dozens of queries, so what `models` make of each text is kept for all processes. */
export async function recallOrGenerate(
  models: unknown,
  texts: string[],
  generate: (texts: string[]) => Promise<string[]>,
): Promise<string[]> {
  const folder = join(cacheFolder(), 'paraphrases', hashOf(models).slice(0, 16));
  const pathOf = (text: string): string => join(folder, sha256(text).replace(/^../, '$&/'));
  const known = new Map<string, string | undefined>();
  for (const text of texts) known.set(text, await readFile(pathOf(text), 'utf8').catch(() => undefined));
  const missing = [...known.keys()].filter((text) => known.get(text) === undefined);
  for (const [i, output] of (missing.length > 0 ? await generate(missing) : []).entries()) {
    known.set(missing[i], output);
    // A cache that cannot be written costs only time.
    await keep(pathOf(missing[i]), output).catch(() => {});
  }
  return texts.map((text) => known.get(text) ?? '');
}
