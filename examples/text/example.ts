import { packagePath } from '../../system/package.js';
import type { PrepareExample } from '../example.js';

const MODEL = 'hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english';

export const prepare: PrepareExample = async (context) => ({
  config: {
    name: 'text-example',
    domain: 'text',
    models: [{ path: MODEL, name: 'distilbert-sst2' }],
    data: {
      test: context.data ?? packagePath('examples', 'text', 'test.tsv'),
      train: packagePath('examples', 'text', 'train.tsv'),
    },
    search: { queries: 1200, population: 16, finalists: 6, finalistSamples: 60, confirmSamples: 200 },
  },
});
