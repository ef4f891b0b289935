import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import { deriveSeed } from '../../core/util/random.js';
import { TOKENIZER_FILES } from '../../models/text/tokenizer.js';
import type { Domain, RecordFormat } from '../domain.js';
import { easyAugment } from '../text/change/augmentation.js';
import { loadWordOperators } from '../text/change/custom.js';
import { textOperators } from '../text/change/index.js';
import { modelOptions } from '../text/options.js';
import { isCased, type TokenEncoding, textPredictor, tokensOf, tokensSchema } from '../text/preprocess.js';
import { fetchableModels, prepareRules } from '../text/view.js';
import { changeAttacked, documentOperators } from './change/operators.js';
import { QUERY_WORD_OPERATORS } from './change/query-words.js';
import { dataOptions, type RetrievalView, searchOptions, viewSchema } from './options.js';
import { Ranker } from './preprocess/ranker.js';
import { type Query, querySchema } from './query.js';
import { openQueries, queriesFingerprint } from './read/index.js';
import { showRanking } from './show.js';

/** For a cross-encoder of about MiniLM's size. A changed query costs a pass for each of its attacked documents. */
const BUDGET: Budget = {
  batch: 8,
  probeSamples: 8,
  searchQueries: 2000,
  finalistSamples: 100,
  confirmSamples: 300,
  evaluationSamples: 100,
  attackSamples: 0,
};
const ORIGIN = "from the model's tokenizer";

const format: RecordFormat<Query, RetrievalView> = {
  kind: 'records',
  toRecord: ({ id, text, candidates, idealGrades }) => ({
    columns: { query_id: id, query: text, documents: candidates, ideal_grades: idealGrades },
  }),
  fromRecord({ columns }) {
    const { query_id: id, query: text, documents: candidates, ideal_grades: idealGrades } = columns;
    const { data, error } = querySchema.safeParse({ id, text, candidates, idealGrades });
    if (data) return { sample: data };
    const [{ path, message }] = error.issues;
    return { unreadable: `it is no query with its documents (${path.join('.')}: ${message})` };
  },
};

export const retrievalDomain: Domain<Query, RetrievalView, TokenEncoding, Ranker> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.shape,
    search: searchOptions.shape,
    defaults: {
      // A first stage misses many queries' answers.
      data: { maxUnreadable: 0.9 },
      search: { repair: false, population: 16, firstSamples: 8, finalists: 4 },
      harden: {
        learningRate: 0.0007,
        batchSize: 8,
        epochsPerRound: 1,
        changedShare: 1,
      },
    },
  },
  budget: () => BUDGET,
  read: {
    open: openQueries,
    fingerprint: queriesFingerprint,
    decode: (bytes) => JSON.parse(Buffer.from(bytes).toString()),
  },
  preprocess: {
    companionFiles: TOKENIZER_FILES,
    nearChanceAdvice: "that the tokenizer is the model's own, and that the judgements belong to these queries",
    usualModelKeys: ['maxTokens: 256'],
    async conventions(model, config, resources) {
      const encoding = await tokensOf(model);
      const { attackedDocuments, ...options } = searchOptions.parse(config.search);
      const rules = await prepareRules({ ...options, edit: 'second' }, await isCased(model), resources);
      return { views: [{ ...rules, attackedDocuments }], encodings: [encoding], origin: ORIGIN };
    },
    schema: z.object({ view: viewSchema, encoding: tokensSchema }),
    inherit: async (model, { view }) => ({ views: [view], encodings: [await tokensOf(model)], origin: ORIGIN }),
    describe: (_, { maxTokens }) => `a query and a document in at most ${maxTokens} tokens`,
    predictor: async (model, { encoding, output }) =>
      new Ranker(await textPredictor(model, encoding, output), model.name),
  },
  change: {
    operators: async (view, modulePath, resources) =>
      documentOperators(
        textOperators(view, resources, [...QUERY_WORD_OPERATORS, ...(await loadWordOperators(modulePath))]),
      ),
    augmentations: async () => ({
      standard: (query, seed) => changeAttacked(query, (text, place) => easyAugment(text, deriveSeed(seed, place))),
    }),
    // A batch is small, and every query of it should meet another recipe.
    samplesPerRecipe: 1,
  },
  show: {
    async beforeAndAfter(clean, changed, _view, _resources, connect) {
      const [before, after] = await (await connect()).ranks([clean, changed]);
      return showRanking(clean, changed, before, after);
    },
    format,
    fetchable: fetchableModels,
  },
};
