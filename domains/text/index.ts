import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import { deriveSeed } from '../../core/util/random.js';
import type { TruthKind } from '../../files/tables/truths.js';
import { TOKENIZER_FILES } from '../../models/text/tokenizer.js';
import type { Domain, ModelToFeed, Reader } from '../domain.js';
import { easyAugment } from './change/augmentation.js';
import { loadWordOperators } from './change/custom.js';
import { textOperators } from './change/index.js';
import { dataOptions, hardenOptions, modelOptions } from './options.js';
import { encodingOf, encodingSchema, isCased, type TextEncoding, textPredictor } from './preprocess.js';
import { openTexts, textFingerprint, textSignature } from './read/index.js';
import { showChange, textFormat } from './show.js';
import {
  fetchableModels,
  openFields,
  ruleOptions,
  rulesSchema,
  type TextRules,
  type Texts,
  writingOptions,
} from './view.js';
import { writingRules } from './writing.js';

/** For a transformer of about DistilBERT's size. */
const BUDGET: Budget = {
  batch: 16,
  drawSamples: 5000,
  firstPart: 1024,
  probeSamples: 64,
  searchQueries: 6000,
  finalistSamples: 200,
  confirmSamples: 500,
  evaluationSamples: 200,
  attackSamples: 50,
};

const originOf = ({ answer }: ModelToFeed): string => (answer ? 'its own' : "from the model's tokenizer");

const readerOf = (truths?: TruthKind): Reader<Texts, TextRules> => ({
  open: (path, data) => openTexts(path, data, truths),
  fingerprint: (path, data) => textFingerprint(path, data, truths),
  decode: (bytes) => JSON.parse(Buffer.from(bytes).toString()),
  signature: textSignature,
});

export const textDomain: Domain<Texts, TextRules, TextEncoding> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.omit({ groups: true }).shape,
    search: { ...ruleOptions.shape, ...writingOptions.shape },
    harden: hardenOptions.shape,
    defaults: {
      conditions: () => 'everyday',
      // The operators keep to the cap themselves, and repair would cost as much as the queries that it saves. There
      // are finalists enough for each family to have one.
      search: { repair: false, population: 24, finalists: 16 },
      harden: {
        // Many recipes find nothing to change in a short text, and such texts train as clean ones.
        changedShare: 1,
        learningRate: 0.0003,
        epochsPerRound: 1,
        maxCleanDrop: 0.015,
        anchor: 0,
      },
    },
  },
  budget: () => BUDGET,
  read: readerOf(),
  readers: { regression: readerOf('regression'), 'multi-label': readerOf('multi-label') },
  preprocess: {
    companionFiles: TOKENIZER_FILES,
    givesDecoded: true,
    nearChanceAdvice: "that the tokenizer is the model's own, and the columns (data.textColumns, data.labelColumn)",
    usualModelKeys: ['maxTokens: 128'],
    async conventions(model, config, resources) {
      const encoding = await encodingOf(model);
      const view = await writingRules(config, await isCased(model), resources);
      return { views: [view], encodings: [encoding], origin: originOf(model) };
    },
    viewWithoutModel: (_, config, resources) => writingRules(config, true, resources),
    schema: z.object({ view: rulesSchema, encoding: encodingSchema }),
    inherit: async (model, { view }) => ({
      views: [view],
      encodings: [await encodingOf(model)],
      origin: originOf(model),
    }),
    describe: ({ cased }, encoding) =>
      'texts' in encoding
        ? 'texts as they are'
        : `${cased ? 'cased' : 'lower-cased'} text of at most ${encoding.maxTokens} tokens`,
    predictor: (model, { encoding, output }) => textPredictor(model, encoding, output),
  },
  change: {
    operators: async (rules, modulePath, resources) =>
      textOperators(rules, resources, await loadWordOperators(modulePath)),
    augmentations: async ({ view }) => ({
      standard: (texts, seed) =>
        texts.map((text, field) =>
          openFields(texts, view).includes(field) ? easyAugment(text, deriveSeed(seed, field)) : text,
        ),
    }),
    trainerJob: ({ harden }) => hardenOptions.parse(harden),
  },
  show: {
    beforeAndAfter: showChange,
    format: textFormat,
    fetchable: fetchableModels,
  },
};
