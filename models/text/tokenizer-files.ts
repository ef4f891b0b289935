import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { isObject, parseJson } from '../../files/json.js';
import { readTextFile } from '../../files/text.js';
import { findCompanion, readModelConfig } from '../companions.js';

/** The files beside a text model that say how to feed it. */
export const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json', 'vocab.txt', 'config.json'];

const tokenName = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]);
const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

const settingsSchema = z.looseObject({
  model_max_length: lenient(z.number().positive()),
  do_lower_case: lenient(z.boolean()),
  strip_accents: lenient(z.boolean()),
  pad_token: lenient(tokenName),
});
const modelSchema = z.object({
  model_type: lenient(z.string()),
  max_position_embeddings: lenient(z.number().positive()),
  pad_token_id: lenient(z.number().int().min(0)),
  type_vocab_size: lenient(z.number()),
});

export interface TokenizerFiles {
  definition: object;
  settings: z.output<typeof settingsSchema>;
  model: z.output<typeof modelSchema>;
}

async function readJson(folder: string, name: string, owner: string): Promise<object | undefined> {
  const path = await findCompanion(folder, name);
  if (!path) return undefined;
  const [where, fix] = [`The ${name} of ${owner}`, 'Copy or download it again.'];
  const json = parseJson(where, await readTextFile(path, LIMITS.tokenizerBytes), fix);
  if (isObject(json)) return json;
  throw new UserError(`${where} holds no object. ${fix}`);
}

/** Older BERT models publish only their vocabulary; the rest of their tokenizer is always the same. */
function wordPieceDefinition(words: string[], settings: TokenizerFiles['settings']): object {
  const vocab = Object.fromEntries(words.map((word, id) => [word, id]));
  return {
    added_tokens: ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]']
      .filter((content) => content in vocab)
      .map((content) => ({ id: vocab[content], content, special: true, normalized: false })),
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: true,
      strip_accents: settings.strip_accents ?? null,
      lowercase: settings.do_lower_case ?? !words.some((word) => /^[A-Z][a-z]/.test(word)),
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: { type: 'BertProcessing', cls: ['[CLS]', vocab['[CLS]']], sep: ['[SEP]', vocab['[SEP]']] },
    decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
    model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
  };
}

async function readVocabulary(folder: string, owner: string): Promise<string[]> {
  const path = await findCompanion(folder, 'vocab.txt');
  const words = path ? (await readTextFile(path, LIMITS.tokenizerBytes)).trimEnd().split(/[ \t]*\n/) : [];
  if (['[CLS]', '[SEP]', '[UNK]'].every((token) => words.includes(token))) return words;
  throw new UserError(
    `${owner} has no tokenizer.json beside it. Put it there: tokenizer.save_pretrained(folder) writes it.`,
  );
}

export async function readTokenizerFiles(folder: string, owner: string): Promise<TokenizerFiles> {
  const settings = settingsSchema.parse((await readJson(folder, 'tokenizer_config.json', owner)) ?? {});
  const definition =
    (await readJson(folder, 'tokenizer.json', owner)) ??
    wordPieceDefinition(await readVocabulary(folder, owner), settings);
  return { definition, settings, model: modelSchema.parse(await readModelConfig(folder)) };
}
