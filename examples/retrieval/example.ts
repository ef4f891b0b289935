import { packagePath } from '../../compute/package.js';
import type { PrepareExample } from '../example.js';
import { hubModel } from '../hub-model.js';

const MODEL = 'hf:cross-encoder/ms-marco-MiniLM-L6-v2';

export const prepare: PrepareExample = async (context) => ({
  config: {
    name: 'retrieval-example',
    domain: 'retrieval',
    models: [
      {
        path: await hubModel(MODEL, 'examples/retrieval/convert_bert.py', context),
        name: 'ms-marco-MiniLM',
        maxTokens: 256,
      },
    ],
    data: { test: context.data ?? packagePath('examples', 'retrieval', 'data'), depth: 10 },
    search: { attackedDocuments: 2, queries: 300, population: 12, finalists: 3, finalistSamples: 24 },
  },
});
