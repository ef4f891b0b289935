import { packagePath } from '../../system/package.js';
import type { PrepareExample } from '../example.js';
import { hubModel } from '../hub-model.js';

const MODEL = 'hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english';
const CONVERTER = 'examples/text/convert_distilbert.py';

export const prepare: PrepareExample = async (context) => ({
  config: {
    name: 'text-example',
    domain: 'text',
    models: [{ path: await hubModel(MODEL, CONVERTER, context), name: 'distilbert-sst2' }],
    data: {
      test: context.data ?? packagePath('examples', 'text', 'test.tsv'),
      train: packagePath('examples', 'text', 'train.tsv'),
    },
    search: { queries: 1200, population: 16, finalists: 6, finalistSamples: 60, confirmSamples: 200 },
  },
});
