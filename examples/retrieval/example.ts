import { packagePath } from '../../compute/package.js';
import type { PrepareExample } from '../example.js';

export const prepare: PrepareExample = async ({ data = packagePath('examples', 'retrieval', 'data') }) => ({
  config: {
    name: 'retrieval-example',
    domain: 'retrieval',
    models: [{ path: 'hf:cross-encoder/ms-marco-MiniLM-L6-v2', maxTokens: 256 }],
    data: { test: data, depth: 10 },
    search: { queries: 400, population: 12, finalists: 3, finalistSamples: 40 },
  },
});
