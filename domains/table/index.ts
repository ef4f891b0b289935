import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import type { Shown } from '../../core/samples/shown.js';
import { shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import { quote } from '../../files/wording.js';
import { lossOptions } from '../../tasks/cross-entropy.js';
import type { Domain, SampleRecord } from '../domain.js';
import { withInputShape } from '../preprocess.js';
import { hillClimbing } from './change/attack.js';
import { counterfactualFlips } from './change/counterfactuals.js';
import { faultSuite, standardAugment } from './change/faults.js';
import { loadGate } from './change/gate.js';
import { tableOperators } from './change/operators.js';
import { dataOptions, hardenOptions, modelOptions, RIDGE_ROWS, readOptions, searchOptions } from './options.js';
import { inheritedConventions, tableConventions } from './preprocess/conventions.js';
import { encodeRows, encodingSchema, type TableEncoding, usedColumns } from './preprocess/encoding.js';
import { exportedView } from './preprocess/privacy.js';
import { tableFingerprint } from './read/labelled-table.js';
import { openTable } from './read/source.js';
import {
  type Cell,
  differs,
  type Field,
  fedColumns,
  hasValidIndices,
  optionOf,
  type TableRow,
  type TableView,
  viewSchema,
} from './view.js';

const BUDGET: Budget = {
  batch: 256,
  probeSamples: 1024,
  searchQueries: 150_000,
  finalistSamples: 2000,
  confirmSamples: 10_000,
  evaluationSamples: 2000,
  attackSamples: 200,
};
const FIELDS_SHOWN = 8;

function describeInput(view: TableView, encoding: TableEncoding): string {
  const used = new Set(usedColumns(encoding));
  const namesOf = (items: { name: string }[]): string => shortList(items.map(({ name }) => name));
  const lists = {
    'not fed': view.columns.filter((_, column) => !used.has(column)),
    'one-hot groups': view.fields.filter((field) => field.kind === 'choice' && field.columns.length > 1),
    'never changed': view.fields.filter(({ mutable }) => !mutable),
  };
  return [
    `${used.size} columns, ${encoding.layout}${encoding.padding && ', with a space before each text'}`,
    view.labelColumn === null ? 'no column is the class' : `the class is ${quote(view.labelColumn)}`,
    ...Object.entries(lists).flatMap(([what, items]) => (items.length > 0 ? `${what}: ${namesOf(items)}` : [])),
  ].join('; ');
}

function textOf(field: Field, row: TableRow): string {
  if (field.kind === 'choice' && field.columns.length > 1) return field.options[optionOf(field, row)]?.name ?? 'other';
  return String(row[field.kind === 'choice' ? field.columns[0] : field.column] ?? '') || '(missing)';
}

/** The changed fields, the group columns, and as many others as make a short list. */
function show(clean: TableRow, changed: TableRow, view: TableView): [Shown, Shown] {
  const moved = view.fields.filter((field) => differs(field, clean, changed));
  const wanted = new Set([...moved, ...view.probes.map(({ field }) => view.fields[field]), ...view.fields]);
  const kept = [...wanted].slice(0, Math.max(FIELDS_SHOWN, moved.length));
  const side = (row: TableRow): Shown => ({
    fields: view.fields
      .filter((field) => kept.includes(field))
      .map((field) => ({ name: field.name, spans: [{ text: textOf(field, row), changed: moved.includes(field) }] })),
  });
  return [side(clean), side(changed)];
}

function toRecord(row: TableRow, view: TableView): SampleRecord {
  const fed = fedColumns(view);
  return { columns: Object.fromEntries(view.columns.flatMap(({ name }, i) => (fed.has(i) ? [[name, row[i]]] : []))) };
}

function fromRecord({ columns }: SampleRecord, view: TableView): { sample: TableRow } | { unreadable: string } {
  const sample: TableRow = [];
  const fed = fedColumns(view);
  for (const [place, { name, isText }] of view.columns.entries()) {
    const value: z.ZodType<Cell> = isText ? z.string() : z.number().nullable();
    const cell = (fed.has(place) ? value : value.nullable().default(null)).safeParse(columns[name]);
    if (!cell.success) return { unreadable: `${quote(name)} is not ${isText ? 'a text' : 'a number or null'}` };
    sample.push(cell.data);
  }
  return { sample };
}

export const tableDomain: Domain<TableRow, TableView, TableEncoding> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.omit({ encoding: true }).shape,
    search: searchOptions.shape,
    harden: hardenOptions.shape,
    defaults: {
      search: { maxLength: 3, firstSamples: 96, maxSamples: 2592 },
      harden: { learningRate: 0.03, batchSize: 128, changedShare: 0.5, evolvedShare: 0.6, distillation: 0 },
    },
  },
  budget: () => BUDGET,
  read: {
    open: openTable,
    async fingerprint(path, data) {
      const options = readOptions(data);
      const files = await Promise.all([path, data.test[0]].map((each) => tableFingerprint(each, options)));
      return hashOf([files, data.groups]);
    },
    isUnlabelled: ({ labelColumn }) => labelColumn === null,
    decode: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
  },
  preprocess: {
    companionFiles: [],
    nearChanceAdvice:
      'the class column (data.labelColumn), the order of the inputs (features) and their scale (standardise)',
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
      const encode = (rows: TableRow[]): ReturnType<typeof encodeRows> => encodeRows(rows, encoding);
      return {
        encode,
        rows: (rows) => model.rows(encode(rows), output),
        measure: (samples, probabilities) =>
          counterfactualFlips(
            view,
            samples.map(({ clean, changed = clean }) => changed),
            probabilities,
          ),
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
    beforeAndAfter: async (clean, changed, view) => show(clean, changed, view),
    format: {
      kind: 'records',
      toRecord,
      fromRecord,
    },
    exportedView,
  },
};
