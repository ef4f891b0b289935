import { join } from 'node:path';
import { packagePath } from '../../system/package.js';
import type { PrepareExample } from '../example.js';

const MODEL = 'hf:cross-encoder/ms-marco-MiniLM-L6-v2';
const DATA = packagePath('examples', 'retrieval', 'data');

export const prepare: PrepareExample = async (context) => ({
  config: {
    name: 'retrieval-example',
    domain: 'retrieval',
    models: [{ path: MODEL, name: 'ms-marco-MiniLM', maxTokens: 256 }],
    data: context.data ? { test: context.data, depth: 10 } : { test: DATA, candidates: join(DATA, 'candidates.tsv') },
    search: { attackedDocuments: 2, queries: 300, population: 12, finalists: 3, finalistSamples: 24 },
  },
});
