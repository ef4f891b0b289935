import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { ELEMENT, node, onnxFile, value, weight } from './onnx-models.js';

export const PRAISE = ['wonderful', 'charming', 'delightful', 'superb', 'pleasant', 'clever'];
const BLAME = ['terrible', 'boring', 'dreadful', 'clumsy', 'tedious', 'stupid'];
const SUBJECTS = ['movie', 'story', 'music', 'ending', 'script', 'acting', 'dinner', 'hotel'];
const FILLER = 'the was and we all said so to our friends after long evening in town on monday friday'.split(' ');

export const VOCABULARY = ['[PAD]', '[UNK]', '[CLS]', '[SEP]', '.', ',', ...PRAISE, ...BLAME, ...SUBJECTS, ...FILLER];

const TOKEN_INPUTS = ['input_ids', 'attention_mask'].map((name) => value(name, 'int64', ['batch', 'tokens']));
const axes = (name: string, axis: number) => weight(name, [1], BigInt64Array.of(BigInt(axis)));

/** A WordPiece tokenizer that knows whole words only. */
export function tokenizerFiles(config: object = {}, lowerCase = true): Record<string, string> {
  return {
    'vocab.txt': `${VOCABULARY.join('\n')}\n`,
    'tokenizer_config.json': JSON.stringify({ do_lower_case: lowerCase, model_max_length: 64 }),
    'config.json': JSON.stringify(config),
  };
}

/** Adds up its words' votes. Unknown words count a little against a text, so a typo in its praise flips it. */
export function sentimentModel(lowerCase = true): Record<string, string | Uint8Array> {
  const voteOf = (word: string): number =>
    PRAISE.includes(word) ? 2 : BLAME.includes(word) ? -2 : word === '[UNK]' ? -0.3 : 0;
  const votes = Float32Array.from(VOCABULARY.flatMap((word) => [-voteOf(word), voteOf(word)]));
  const model = onnxFile({
    inputs: TOKEN_INPUTS,
    weights: [weight('votes', [VOCABULARY.length, 2], votes), axes('tokens_axis', 1), axes('last_axis', 2)],
    nodes: [
      node('Gather', ['votes', 'input_ids'], 'each'),
      node('Cast', ['attention_mask'], 'mask', { to: ELEMENT.float32 }),
      node('Unsqueeze', ['mask', 'last_axis'], 'column'),
      node('Mul', ['each', 'column'], 'counted'),
      node('ReduceSum', ['counted', 'tokens_axis'], 'logits', { keepdims: 0 }),
    ],
    outputs: [value('logits', 'float32', ['batch', 2])],
  });
  return { 'model.onnx': model, ...tokenizerFiles({ id2label: { 0: 'negative', 1: 'positive' } }, lowerCase) };
}

/** Each known word has a direction of its own, so a cosine is that of the two texts' word counts. */
export function encoderModel(): Record<string, string | Uint8Array> {
  const size = VOCABULARY.length;
  const directions = Float32Array.from({ length: size * size }, (_, i) => Number(i % (size + 1) === 0));
  const model = onnxFile({
    inputs: TOKEN_INPUTS,
    weights: [weight('directions', [size, size], directions)],
    nodes: [node('Gather', ['directions', 'input_ids'], 'last_hidden_state')],
    outputs: [value('last_hidden_state', 'float32', ['batch', 'tokens', size])],
  });
  return { 'model.onnx': model, ...tokenizerFiles() };
}

/** A sequence-to-sequence model, laid out as Optimum does, that says `sentence` whatever it is given. No word repeats. */
export function generatorModel(sentence: string): Record<string, string | Uint8Array> {
  const size = VOCABULARY.length;
  const chain = ['[PAD]', ...sentence.split(' '), '[SEP]'].map((word) => VOCABULARY.indexOf(word));
  const next = new Float32Array(size * size);
  for (const i of range(chain.length - 1)) next[chain[i] * size + chain[i + 1]] = 1;
  const decoder = (past: string): Uint8Array =>
    onnxFile({
      inputs: [value('input_ids', 'int64', ['batch', 1]), value(past, 'float32', ['batch', 'tokens', size])],
      weights: [weight('next', [size, size], next)],
      nodes: [node('Gather', ['next', 'input_ids'], 'logits'), node('Identity', [past], 'present.0.decoder.key')],
      outputs: [
        value('logits', 'float32', ['batch', 1, size]),
        value('present.0.decoder.key', 'float32', ['batch', 'tokens', size]),
      ],
    });
  return {
    'encoder_model.onnx': encoderModel()['model.onnx'],
    'decoder_model.onnx': decoder('encoder_hidden_states'),
    'decoder_with_past_model.onnx': decoder('past_key_values.0.decoder.key'),
    ...tokenizerFiles({ decoder_start_token_id: chain[0], eos_token_id: chain.at(-1) }),
  };
}

/** Distinct reviews that `sentimentModel` gets right; the odd ones are positive. */
export function reviews(count: number, from = 0): { text: string; label: number }[] {
  return range(count, from).map((number) => {
    const random = new Random('review', number);
    const [subject, other, third] = random.shuffled(SUBJECTS);
    const verdict = random.pick(number % 2 ? PRAISE : BLAME);
    const day = random.pick(['monday', 'friday']);
    return {
      text: `The ${subject} was ${verdict}, and we said so to our friends after ${other} and ${third} on ${day}.`,
      label: number % 2,
    };
  });
}

export function reviewTable(count: number, from = 0): string {
  const rows = reviews(count, from).map(({ text, label }) => `${text}\t${label}\n`);
  return `sentence\tlabel\n${rows.join('')}`;
}

/** Its logits at each place are the same: these words, the likeliest first. */
export function maskedModel(words: string[]): Record<string, string | Uint8Array> {
  const vocabulary = [...new Set([...VOCABULARY, '[MASK]', ...words])];
  const size = vocabulary.length;
  const row = vocabulary.map((word) => (words.includes(word) ? words.length - words.indexOf(word) : -1));
  const model = onnxFile({
    inputs: TOKEN_INPUTS,
    weights: [weight('rows', [size, size], Float32Array.from(vocabulary.flatMap(() => row)))],
    nodes: [node('Gather', ['rows', 'input_ids'], 'logits')],
    outputs: [value('logits', 'float32', ['batch', 'tokens', size])],
  });
  return { 'model.onnx': model, ...tokenizerFiles(), 'vocab.txt': `${vocabulary.join('\n')}\n` };
}

/** Two texts entail each other unless one of them has the word `vetoed`. */
export function entailmentModel(vetoed: string): Record<string, string | Uint8Array> {
  const voteOf = (word: string): number => (word === '[CLS]' ? 5 : word === vetoed ? -10 : 0);
  const votes = Float32Array.from(VOCABULARY.flatMap((word) => [0, voteOf(word)]));
  const model = onnxFile({
    inputs: TOKEN_INPUTS,
    weights: [weight('votes', [VOCABULARY.length, 2], votes), axes('tokens_axis', 1)],
    nodes: [
      node('Gather', ['votes', 'input_ids'], 'each'),
      node('ReduceSum', ['each', 'tokens_axis'], 'logits', { keepdims: 0 }),
    ],
    outputs: [value('logits', 'float32', ['batch', 2])],
  });
  return { 'model.onnx': model, ...tokenizerFiles({ id2label: { 0: 'contradiction', 1: 'entailment' } }) };
}
