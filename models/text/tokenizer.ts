import { Tokenizer } from '@huggingface/tokenizers';
import { messageOf, UserError } from '../../core/util/errors.js';
import { LoadCache } from '../../system/cache.js';
import { readTokenizerFiles, type TokenizerFiles } from './tokenizer-files.js';

export { TOKENIZER_FILES } from './tokenizer-files.js';

const USUAL_MAX_TOKENS = 512;
/** Hugging Face writes 1e30 for a length that it does not know. */
const LONGEST_REAL_LIMIT = 1e6;

export interface Tokens {
  ids: number[];
  /** 0 in the first text, and 1 in the second for models that tell them apart. */
  types: number[];
}

/** The library's declarations do not resolve under Node's rules, so the part in use is stated here. */
interface Library {
  model: { unk_token_id?: number };
  post_processor: { (a: string[], b: string[] | null, special: true): Processed; config: { type: string } } | null;
  tokenize(text: string): string[];
  token_to_id(token: string): number | undefined;
  decode(ids: number[], options: { skip_special_tokens: boolean }): string;
}

interface Processed {
  tokens: string[];
  tokens_pair?: string[] | null;
  token_type_ids?: number[];
}

const opened = new LoadCache<TextTokenizer>(6);

/** A Hugging Face tokenizer, with the truncation and padding that the library leaves to its caller. */
export class TextTokenizer {
  /** The most tokens that the model takes. */
  readonly maxTokens: number;
  readonly padId: number;
  /** Only a masked language model needs one. */
  readonly maskId: number | undefined;
  private readonly library: Library;
  private readonly hasTypes: boolean;

  private constructor({ definition, settings, model }: TokenizerFiles) {
    this.library = new Tokenizer(definition, settings) as unknown as Library;
    const isRoberta = /roberta|camembert|mpnet/.test(model.model_type ?? '');
    // RoBERTa's positions start after its padding index.
    const positions = model.max_position_embeddings && model.max_position_embeddings - (isRoberta ? 2 : 0);
    const limits = [settings.model_max_length, positions].flatMap((limit) =>
      limit && limit < LONGEST_REAL_LIMIT ? [limit] : [],
    );
    this.maxTokens = limits.length > 0 ? Math.min(...limits) : USUAL_MAX_TOKENS;
    const padIds = [settings.pad_token ?? '', '[PAD]', '<pad>'].map((token) => this.library.token_to_id(token));
    this.padId = model.pad_token_id ?? padIds.find((id) => id !== undefined) ?? 0;
    this.maskId = this.library.token_to_id('[MASK]') ?? this.library.token_to_id('<mask>');
    // The library marks the second text of a RoBERTa pair, which that model has no embedding for.
    this.hasTypes = model.type_vocab_size !== 1 && this.library.post_processor?.config.type !== 'RobertaProcessing';
  }

  /** The tokenizer that lies beside a model; `owner` names that model in messages. It is read once a process. */
  static open(folder: string, owner: string): Promise<TextTokenizer> {
    return opened.get(folder, async () => {
      const files = await readTokenizerFiles(folder, owner);
      try {
        return new TextTokenizer(files);
      } catch (error) {
        throw new UserError(
          `The tokenizer of ${owner} cannot be used: ${messageOf(error)}. Save it again with tokenizer.save_pretrained.`,
        );
      }
    });
  }

  /** One text or a pair, with the special tokens. Past `maxTokens`, the longer text loses its end. */
  encode([first, second]: readonly string[], maxTokens = this.maxTokens): Tokens {
    const a = this.library.tokenize(first);
    const b = second === undefined ? null : this.library.tokenize(second);
    const room = Math.max(0, maxTokens - this.wrap([], b && []).ids.length);
    if (!b) return this.wrap(a.slice(0, room), null);
    const shorter = Math.min(a.length, b.length, Math.floor(room / 2));
    const [keepA, keepB] = a.length > b.length ? [room - shorter, shorter] : [shorter, room - shorter];
    return this.wrap(a.slice(0, keepA), b.slice(0, keepB));
  }

  /** The pair of a text and the same with a mask between `before` and `after`. Null if that is too long. */
  encodeMasked(text: string, before: string, after: string): Tokens | null {
    const { library } = this;
    const mask = library.token_to_id('[MASK]') === undefined ? '<mask>' : '[MASK]';
    const tokens = this.wrap(library.tokenize(text), [
      ...library.tokenize(before.trimEnd()),
      mask,
      ...library.tokenize(after),
    ]);
    return tokens.ids.length <= this.maxTokens ? tokens : null;
  }

  decode(ids: number[]): string {
    return ids.length === 0 ? '' : this.library.decode(ids, { skip_special_tokens: true });
  }

  private wrap(a: string[], b: string[] | null): Tokens {
    const { library } = this;
    const processed = library.post_processor?.(a, b, true) ?? { tokens: a, tokens_pair: b };
    const tokens = [...processed.tokens, ...(processed.tokens_pair ?? [])];
    return {
      ids: tokens.map((token) => library.token_to_id(token) ?? library.model.unk_token_id ?? 0),
      types: tokens.map((_, i) => (this.hasTypes ? (processed.token_type_ids?.[i] ?? 0) : 0)),
    };
  }
}
