import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import { hashOf } from '../../core/util/hash.js';
import type { Domain } from '../domain.js';
import { baselineSuite, dropEdges } from './change/baselines.js';
import { graphOperators } from './change/operators.js';
import { loadGraph } from './graph.js';
import { dataOptions, modelOptions, searchOptions } from './options.js';
import { graphConventions, inheritedConventions } from './preprocess/conventions.js';
import { describeInput, encodingSchema, type GraphEncoding } from './preprocess/encoding.js';
import { graphPredictor } from './preprocess/predictor.js';
import { DEGREE, graphFingerprint, readOptionsOf } from './read/index.js';
import { openGraph } from './read/source.js';
import { fromRecord, showNode } from './show.js';
import { type Edit, type GraphView, type NodeSample, viewSchema } from './view.js';

/** One pass scores every node, so each recipe meets many at once. */
const SEARCH_NODES = 2000;
const BUDGET: Budget = {
  batch: 8192,
  probeSamples: 2048,
  searchQueries: 150_000,
  finalistSamples: SEARCH_NODES,
  confirmSamples: 10_000,
  evaluationSamples: 10_000,
  attackSamples: 0,
};

export const graphDomain: Domain<NodeSample, GraphView, GraphEncoding> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.shape,
    search: searchOptions.shape,
    defaults: {
      data: { groups: [DEGREE] },
      search: { maxLength: 3, firstSamples: SEARCH_NODES, maxSamples: SEARCH_NODES, population: 24, finalists: 8 },
      harden: {
        learningRate: 0.05,
        epochsPerRound: 80,
        batchSize: 256,
        changedShare: 1,
        distillation: 0,
        anchor: 0,
      },
    },
  },
  budget: () => BUDGET,
  read: {
    open: openGraph,
    fingerprint: async (path, data, role = 'test') =>
      hashOf([await graphFingerprint(path, readOptionsOf(data), data.groups), role]),
    decode: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
  },
  preprocess: {
    companionFiles: [],
    nearChanceAdvice:
      'the form of the edges (adjacency), the scale of the features (normaliseFeatures) and their order',
    conventions: graphConventions,
    schema: z.object({ view: viewSchema, encoding: encodingSchema }),
    inherit: inheritedConventions,
    describe: describeInput,
    predictor: async (model, { view, encoding, output }, resources) =>
      graphPredictor(model, await loadGraph(view, resources), encoding, output),
  },
  change: {
    operators: async (view, _modulePath, resources) => graphOperators(view.allowance, () => loadGraph(view, resources)),
    async augmentations({ view, resources }) {
      const graph = await loadGraph(view, resources);
      let latest: { seed: number; edit: Edit } | undefined;
      return {
        standard(sample, _seed, seed) {
          if (latest?.seed !== seed) latest = { seed, edit: dropEdges(graph, seed) };
          return { ...sample, edit: latest.edit };
        },
      };
    },
    samplesPerRecipe: Number.POSITIVE_INFINITY,
    outsideSuite: async (view, _evaluation, resources) =>
      baselineSuite(view.allowance, () => loadGraph(view, resources)),
  },
  show: {
    beforeAndAfter: async (_clean, changed, view, resources) => showNode(await loadGraph(view, resources), changed),
    format: {
      kind: 'records',
      toRecord: ({ node, id, edit }) => ({ columns: { node, node_id: id }, shared: edit ?? undefined }),
      fromRecord,
    },
  },
};
