// The operators that say a whole text in other words. They are exempt from the cap on changed words.
import { AgentsFile } from '../../../models/chat/agents-file.js';
import { TextGenerator } from '../../../models/text/generator.js';
import type { Resources } from '../../domain.js';
import type { ParaphraseModel, Writer } from '../view.js';
import { type Gate, keepsFacts } from './gate.js';
import type { Guard } from './guard.js';
import { recallOrGenerate } from './reply-cache.js';
import { splitWords } from './words.js';

export interface Paraphrase {
  name: string;
  family: string;
  /** Each makes a new text of each one; an empty one where it cannot. */
  variants: { description: string; generate(texts: string[]): Promise<string[]> }[];
}

export const PARAPHRASE = 'paraphrase';
export const REWORD = 'reword';
export const REGISTER = 'register';

/** Training applies recipes without the gate, so a translation that went astray is dropped here already. */
const MIN_SIMILARITY = 0.85;
/** A shorter text has lost a clause, which embeddings hardly notice. A longer one has gained a remark. */
const LENGTH_SHARE = { least: 0.8, most: 2 };
const STYLES = ['formal', 'casual', 'simple', 'non-native'];

/** Through sequence-to-sequence models in turn, as in back-translation. */
export function throughModels(chain: ParaphraseModel[], resources: Resources): Paraphrase {
  async function generate(texts: string[]): Promise<string[]> {
    let current = texts;
    for (const { prompt, graphs } of chain) {
      const models = await Promise.all(graphs.map(({ stored, source }) => resources.open(stored, source)));
      const generator = await TextGenerator.of(models);
      const outputs = await generator.generate(current.flatMap((text) => (text ? [prompt + text] : [])));
      current = current.map((text) => text && (outputs.shift() ?? ''));
    }
    return current;
  }
  const models = chain.map(({ prompt, graphs }) => [prompt, graphs.map(({ stored }) => stored)]);
  const variant = {
    description: 'paraphrase',
    generate: (texts: string[]) => recallOrGenerate(models, texts, generate),
  };
  return { name: PARAPHRASE, family: 'paraphrase', variants: [variant] };
}

/** By a language model of the worker's file of agents. */
export function byWriter(writer: Writer): Paraphrase[] {
  const variant = (description: string, manner: string): Paraphrase['variants'][number] => {
    const system = `Rewrite the user's text ${manner}. Keep its meaning, its opinion, its names and its numbers. Do not answer it or comment on it. Reply with the rewritten text alone.`;
    async function generate(texts: string[]): Promise<string[]> {
      const caller = await (await AgentsFile.read(process.env.AEB_AGENTS)).caller(writer.agent);
      const replies = texts.map(async (content) => {
        const messages = [{ role: 'system', content: system } as const, { role: 'user', content } as const];
        const request = { messages, maxTokens: 64 + content.length, temperature: 0 };
        const { text, problem, detail } = await caller.ask(request, new AbortController().signal);
        // Kept as "no rewording", a failure that will pass would make the model look safer for good.
        if (problem === 'fault' || problem === 'timeout')
          throw new Error(`The writer "${writer.agent}" fails: ${detail}`);
        return problem
          ? ''
          : text
              .replace(/<think>[\s\S]*?<\/think>/g, '')
              .trim()
              .replace(/^["“]([^"“”]*)["”]$/, '$1');
      });
      return Promise.all(replies);
    }
    return { description, generate: (texts) => recallOrGenerate([writer, system], texts, generate) };
  };
  const registers = STYLES.map((style) => variant(`rewrite it in ${style} English`, `in ${style} English`));
  return [
    { name: REWORD, family: 'paraphrase', variants: [variant('say it in other words', 'in other words')] },
    { name: REGISTER, family: 'register', variants: registers },
  ];
}

function isComplete(text: string, output: string): boolean {
  const share = splitWords(output).length / splitWords(text).length;
  return keepsFacts(text, output) && share >= LENGTH_SHARE.least && share <= LENGTH_SHARE.most;
}

/** A text stays as it is where the new one loses its meaning, a clause, a negation or a number. */
export async function paraphrased(
  texts: string[],
  { generate }: Paraphrase['variants'][number],
  { gate, guard }: { gate: Gate; guard: Guard },
): Promise<string[]> {
  const outputs = await generate(texts);
  const pairs = texts.map((text, i): [string, string] => {
    if (!isComplete(text, outputs[i])) return [text, text];
    return [text, text === text.toLowerCase() ? outputs[i].toLowerCase() : outputs[i]];
  });
  const cosines = await gate.similarities(pairs);
  const kept: string[] = [];
  for (const [i, [text, output]] of pairs.entries()) {
    const isSame = output !== text && cosines[i] >= MIN_SIMILARITY && (await guard.keepMeaning(text, [output]))[0];
    kept.push(isSame ? output : text);
  }
  return kept;
}
