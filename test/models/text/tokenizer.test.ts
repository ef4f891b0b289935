import { expect, test } from 'vitest';
import { batchesOfEqualLength, tokenFeeds, tokenLayout } from '../../../models/text/feeds.js';
import { TextTokenizer } from '../../../models/text/tokenizer.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';
import { tokenizerFiles, VOCABULARY } from '../../support/text-models.js';

const open = (files: Record<string, string>) => TextTokenizer.open(folderWith(files), 'mine');
const spelt = ({ ids }: { ids: number[] }): string => ids.map((id) => VOCABULARY[id]).join(' ');

test('a bare vocabulary tokenizes as BERT does', async () => {
  const tokens = (await open(tokenizerFiles())).encode(['The MÖVIE, xyz', 'boring.']);
  expect(spelt(tokens)).toBe('[CLS] the movie , [UNK] [SEP] boring . [SEP]');
  expect(tokens.types).toEqual([0, 0, 0, 0, 0, 0, 1, 1, 1]);
});

test('the longer text of a pair is cut first, and the special tokens stay', async () => {
  const tokenizer = await open(tokenizerFiles({ max_position_embeddings: 8 }));
  const long = 'the movie was boring and we said so';
  expect(spelt(tokenizer.encode([long]))).toBe('[CLS] the movie was boring and we [SEP]');
  expect(spelt(tokenizer.encode(['superb', long]))).toBe('[CLS] superb [SEP] the movie was boring [SEP]');
  expect(spelt(tokenizer.encode([long, long], 7))).toBe('[CLS] the movie [SEP] the movie [SEP]');
});

test('a RoBERTa pair has two separators, one token type, its own padding and two positions fewer', async () => {
  const definition = {
    added_tokens: [],
    normalizer: null,
    decoder: null,
    pre_tokenizer: { type: 'ByteLevel', add_prefix_space: false },
    post_processor: { type: 'RobertaProcessing', cls: ['<s>', 0], sep: ['</s>', 2] },
    model: { type: 'BPE', vocab: { '<s>': 0, '<pad>': 1, '</s>': 2, a: 3, Ġ: 4, Ġa: 5 }, merges: ['Ġ a'] },
  };
  const tokenizer = await open({
    'tokenizer.json': JSON.stringify(definition),
    'tokenizer_config.json': '{"model_max_length": 1e30}',
    'config.json': '{"model_type": "roberta", "max_position_embeddings": 514}',
  });
  expect(tokenizer.encode(['a a', 'a'])).toEqual({ ids: [0, 3, 5, 2, 2, 3, 2], types: [0, 0, 0, 0, 0, 0, 0] });
  expect([tokenizer.padId, tokenizer.maxTokens]).toEqual([1, 512]);
});

test.each<[Record<string, string>, RegExp]>([
  [{}, /mine has no tokenizer.json.*save_pretrained/],
  [{ 'tokenizer.json': '{"model": ' }, /tokenizer.json of mine is not valid JSON/],
  [{ 'tokenizer.json': '{}' }, /tokenizer of mine cannot be used/],
])('unusable tokenizer files are refused (%#)', (files, message) => expectRefusal(open(files), message));

const signature = (names: string[], shape: (number | null)[], type = 'int64') => ({
  inputs: names.map((name) => ({ name, type, shape })),
  outputs: [],
});

test('inputs are known by name, and padded to the length that the model is fixed at', () => {
  const layout = tokenLayout(signature(['input_mask', 'input_word_ids', 'segment_ids'], [null, 3]), 'mine');
  const feeds = tokenFeeds([{ ids: [7, 8], types: [0, 1] }], layout, 9);
  expect(Object.values(feeds).map(({ data }) => String(data))).toEqual(['1,1,0', '7,8,9', '0,1,0']);
  expect(() => tokenLayout(signature(['pixels'], [1, 3, 8, 8], 'float32'), 'mine')).toThrow(/not tokenized text/);
});

test('batches hold sequences of one length', () => {
  const sequences = [2, 3, 2, 2, 3].map((length) => ({ ids: Array(length).fill(1), types: [] }));
  expect(batchesOfEqualLength(sequences, 2)).toEqual([[0, 2], [1, 4], [3]]);
});
