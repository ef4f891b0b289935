import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashOf, sha256 } from '../../../core/util/hash.js';
import { TextGenerator } from '../../../models/text/generator.js';
import { cacheFolder } from '../../../system/folders.js';
import type { Resources } from '../../domain.js';
import type { ParaphraseModel } from '../view.js';
import { type Gate, keepsFacts } from './gate.js';
import { splitWords } from './words.js';

/** Training applies recipes without the gate, so a translation that went astray is dropped here already. */
const MIN_SIMILARITY = 0.85;
/** A shorter text has lost a clause, which embeddings hardly notice. */
const MIN_LENGTH_SHARE = 0.8;

function isComplete(text: string, output: string): boolean {
  return keepsFacts(text, output) && splitWords(output).length >= MIN_LENGTH_SHARE * splitWords(text).length;
}

async function keep(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.${process.pid}`, text);
  await rename(`${path}.${process.pid}`, path);
}

/** Says texts in other words by passing them through sequence-to-sequence models, as in back-translation. */
export class Paraphraser {
  /** Generating costs as much as dozens of queries, so each sentence's result is kept here for all processes. */
  private readonly folder: string;

  constructor(
    private readonly chain: ParaphraseModel[],
    private readonly gate: Gate,
    private readonly resources: Resources,
  ) {
    const models = chain.map(({ prompt, graphs }) => [prompt, graphs.map(({ stored }) => stored)]);
    this.folder = join(cacheFolder(), 'paraphrases', hashOf(models).slice(0, 16));
  }

  /** A text stays as it is where the models lose its meaning, a clause, a negation or a number. */
  async paraphrase(texts: string[]): Promise<string[]> {
    const outputs = await this.recallOrGenerate(texts);
    const pairs = texts.map((text): [string, string] => {
      const output = outputs.get(text);
      if (!output || !isComplete(text, output)) return [text, text];
      return [text, text === text.toLowerCase() ? output.toLowerCase() : output];
    });
    const cosines = await this.gate.similarities(pairs);
    return pairs.map(([text, output], i) => (cosines[i] >= MIN_SIMILARITY ? output : text));
  }

  private async recallOrGenerate(texts: string[]): Promise<Map<string, string | undefined>> {
    const pathOf = (text: string): string => join(this.folder, sha256(text).replace(/^../, '$&/'));
    const known = new Map<string, string | undefined>();
    for (const text of texts) known.set(text, await readFile(pathOf(text), 'utf8').catch(() => undefined));
    const missing = [...known.keys()].filter((text) => known.get(text) === undefined);
    for (const [i, output] of (missing.length > 0 ? await this.generate(missing) : []).entries()) {
      known.set(missing[i], output);
      // A cache that cannot be written costs only time.
      await keep(pathOf(missing[i]), output).catch(() => {});
    }
    return known;
  }

  /** Empty where a model gives nothing. */
  private async generate(texts: string[]): Promise<string[]> {
    let current = texts;
    for (const { prompt, graphs } of this.chain) {
      const models = await Promise.all(graphs.map(({ stored, source }) => this.resources.open(stored, source)));
      const generator = await TextGenerator.of(models);
      const outputs = await generator.generate(current.flatMap((text) => (text ? [prompt + text] : [])));
      current = current.map((text) => text && (outputs.shift() ?? ''));
    }
    return current;
  }
}
