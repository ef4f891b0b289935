import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import { hashOf } from '../../core/util/hash.js';
import type { TruthKind } from '../../files/tables/truths.js';
import { lossOptions } from '../../tasks/cross-entropy.js';
import type { Domain, Reader } from '../domain.js';
import { decodedPredictor, withInputShape } from '../preprocess.js';
import { hillClimbing } from './change/attack.js';
import { counterfactualFlips } from './change/counterfactuals.js';
import { faultSuite, standardAugment } from './change/faults.js';
import { loadGate } from './change/gate.js';
import { tableOperators } from './change/operators.js';
import { dataOptions, hardenOptions, modelOptions, RIDGE_ROWS, readOptions, searchOptions } from './options.js';
import { columnsByName } from './preprocess/columns.js';
import { inheritedConventions, tableConventions } from './preprocess/conventions.js';
import { describeInput, encodeRows, encodingSchema, type TableEncoding, usedColumns } from './preprocess/encoding.js';
import { exportedView } from './preprocess/privacy.js';
import { withRefusals } from './preprocess/refusals.js';
import { tableFingerprint } from './read/labelled-table.js';
import { openTable, openTruths } from './read/source.js';
import { fromRecord, showRows, toRecord } from './show.js';
import { hasValidIndices, type TableRow, type TableView, viewSchema } from './view.js';

const BUDGET: Budget = {
  batch: 256,
  probeSamples: 1024,
  searchQueries: 150_000,
  finalistSamples: 2000,
  confirmSamples: 10_000,
  evaluationSamples: 2000,
  attackSamples: 200,
};

const read: Reader<TableRow, TableView> = {
  open: openTable,
  async fingerprint(path, data) {
    const options = readOptions(data);
    const files = await Promise.all([path, data.test[0]].map((each) => tableFingerprint(each, options)));
    return hashOf([files, data.groups]);
  },
  isUnlabelled: ({ labelColumn }) => labelColumn === null,
  decode: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
};

const truthReader = (kind: TruthKind): Reader<TableRow, TableView> => ({
  ...read,
  open: (path, data, _role, view) => openTruths(kind, path, data, view),
  fingerprint: async (path, data) => hashOf([kind, await read.fingerprint(path, data)]),
});

export const tableDomain: Domain<TableRow, TableView, TableEncoding> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.omit({ encoding: true }).shape,
    search: searchOptions.shape,
    harden: hardenOptions.shape,
    defaults: {
      search: { maxLength: 3, firstSamples: 96, maxSamples: 2592 },
      // More passes over a small table gained nothing on Adult and WDBC.
      harden: { epochsPerRound: 2, learningRate: 0.03, batchSize: 128, changedShare: 0.5, distillation: 0 },
    },
  },
  budget: () => BUDGET,
  read,
  readers: { regression: truthReader('regression'), 'multi-label': truthReader('multi-label') },
  preprocess: {
    companionFiles: [],
    givesDecoded: true,
    nearChanceAdvice:
      "the labels' column (data.labelColumn), the order of the inputs (features) and their scale (standardise)",
    conventions: tableConventions,
    async viewWithoutModel(standIn, config, resources) {
      return (await this.conventions(withInputShape(standIn, [null, null]), config, resources)).views[0];
    },
    schema: z
      .object({ view: viewSchema, encoding: encodingSchema })
      .refine(({ view, encoding }) => hasValidIndices(view, usedColumns(encoding)), 'it names a column that it lacks'),
    inherit: inheritedConventions,
    describe: describeInput,
    async predictor(model, { view, encoding, output }) {
      const decoded = decodedPredictor(model, output, (rows: TableRow[]) => ({
        columns: columnsByName(rows, view, encoding),
      }));
      return {
        encode: (rows) => encodeRows(rows, encoding),
        ...decoded,
        rows: withRefusals(decoded?.rows ?? (async (rows) => model.rows(encodeRows(rows, encoding), output)), view),
        measure: (samples, _, differences) => counterfactualFlips(view, samples, differences),
      };
    },
  },
  change: {
    operators: async (view, _modulePath, resources) => tableOperators(view, () => loadGate(view, resources)),
    augmentations: async ({ view }) => ({ standard: (row, seed) => standardAugment(view, row, seed) }),
    // Setting a recipe up costs nothing here, and variety within a batch helps.
    samplesPerRecipe: 2,
    // Once the training rows are all right, a loss without a penalty only makes the errors on other rows more confident.
    trainerJob: ({ harden }, { rows }) => ({
      ridge:
        hardenOptions.parse(harden).ridge ??
        (lossOptions.parse(harden).loss === 'fragility' ? Math.min(1, RIDGE_ROWS / rows) : 0),
    }),
    outsideSuite: async (view) => faultSuite(view),
    attack: async ({ attackQueries }, { view, config, resources }) =>
      hillClimbing(view, await loadGate(view, resources), config.search.minFidelity, attackQueries),
  },
  show: {
    beforeAndAfter: showRows,
    format: { kind: 'records', toRecord, fromRecord },
    exportedView,
  },
};
