import { LIMITS } from '../../../core/config/limits.js';
import type { RunConfig } from '../../../core/config/schema.js';
import type { TensorInfo } from '../../../core/samples/target.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { quote, quoteSome } from '../../../files/wording.js';
import type { Conventions, ModelToFeed, Preprocessing, Resources } from '../../domain.js';
import { type Adjacency, modelOptions, searchOptions } from '../options.js';
import { readGraph, readOptionsOf } from '../read/index.js';
import type { GraphView } from '../view.js';
import type { GraphEncoding } from './encoding.js';

/** GRB lets 20 nodes into its Cora of 2,680. */
const INJECTED_SHARE = 20 / 2680;
const FREE_AXES = 'Export it with free sizes for the nodes and the edges (dynamic_axes in PyTorch).';

type Inputs = Record<'features' | 'structure', TensorInfo> & { weights?: TensorInfo; form: GraphEncoding['form'] };

function inputsOf({ name, signature }: ModelToFeed, width: number): Inputs {
  const { inputs } = signature;
  const tables = inputs.filter(({ shape }) => shape.length === 2);
  const lists = inputs.filter(({ shape, type }) => shape.length === 1 && type?.startsWith('float'));
  const index = tables.find(({ type }) => type?.startsWith('int'));
  const structure =
    index ??
    tables.find(({ name }) => /adj|^a(_|$)|support|graph/i.test(name)) ??
    tables.findLast(({ shape }) => shape[1] !== width);
  const features = tables.find((input) => input !== structure);
  if (!structure || !features || inputs.length !== 2 + (index ? Math.min(1, lists.length) : 0)) {
    throw new UserError(
      `${name} takes ${quoteSome(inputs.map((input) => input.name))}. A node classifier takes features [nodes, width], ` +
        'and an edge index [2, edges], with or without weights, or an adjacency matrix. Export it so.',
    );
  }
  if ((features.shape[1] ?? width) !== width) {
    throw new UserError(
      `${name} takes ${features.shape[1]} features a node, and the graph has ${width}. Pass the graph that it was made for.`,
    );
  }
  const form = !index ? 'matrix' : index.shape[0] !== 2 && index.shape[1] === 2 ? 'pairs' : 'index';
  return { features, structure, weights: lists.at(0), form };
}

/** Also tells whether the model runs on more nodes than the graph has. */
function encodingsOf(
  model: ModelToFeed,
  { nodes, width }: Pick<GraphView, 'nodes' | 'width'>,
  inherited?: GraphEncoding,
): { encodings: GraphEncoding[]; takesNewNodes: boolean } {
  const { features, structure, weights, form } = inputsOf(model, width);
  const fixedNodes = features.shape[0] ?? (form === 'matrix' ? structure.shape[0] : null);
  if ((fixedNodes ?? nodes) !== nodes) {
    throw new UserError(`${model.name} takes ${fixedNodes} nodes, and the graph has ${nodes}. ${FREE_AXES}`);
  }
  if (form !== 'matrix' && !structure.shape.includes(null)) {
    throw new UserError(
      `The input ${quote(structure.name)} of ${model.name} has a fixed number of edges. ${FREE_AXES}`,
    );
  }
  if (form === 'matrix' && nodes > LIMITS.matrixNodes) {
    throw new UserError(
      `An adjacency matrix is limited to ${count(LIMITS.matrixNodes)} nodes. Export ${model.name} with an edge index.`,
    );
  }
  const options = modelOptions.parse(model.config);
  const isWeighted = form === 'matrix' || weights !== undefined;
  if (!isWeighted && ['symmetric', 'rows'].includes(options.adjacency ?? '')) {
    throw new UserError(`${model.name} takes no edge weights, so "adjacency" can only be plain or loops.`);
  }
  const isAlike = inherited?.form === form && (inherited.weights === undefined) === (weights === undefined);
  const given = options.adjacency ?? (isAlike ? inherited.adjacency : undefined);
  const open: Adjacency[] = isWeighted ? ['symmetric', 'plain', 'loops', 'rows'] : ['plain'];
  const encodings = (given ? [given] : open).map((adjacency) => ({
    features: features.name,
    structure: structure.name,
    weights: weights?.name,
    form,
    adjacency,
    normaliseFeatures: options.normaliseFeatures ?? inherited?.normaliseFeatures ?? false,
  }));
  return { encodings, takesNewNodes: fixedNodes === null };
}

export async function graphConventions(
  model: ModelToFeed,
  { data, search }: RunConfig,
  resources: Resources,
): Promise<Conventions<GraphView, GraphEncoding>> {
  if (data.test.length > 1) throw new UserError('A run takes one graph. Name one file or folder in data.test.');
  const { stored, bytes, strayEdges } = await readGraph(data.test[0], readOptionsOf(data), data.groups);
  const size = { nodes: stored.ids.length, edges: stored.edges.length, width: stored.features.width };
  const { encodings, takesNewNodes } = encodingsOf(model, size);
  const options = searchOptions.parse(search);
  const allowance = {
    edges: Math.floor(options.maxEdgeShare * size.edges),
    features: Math.floor(options.maxFeatureShare * stored.features.values.length),
    nodes: takesNewNodes ? (options.maxInjectedNodes ?? Math.round(INJECTED_SHARE * size.nodes)) : 0,
    edgesPerNode: options.maxInjectedEdges,
  };
  if (allowance.edges + allowance.features + allowance.nodes === 0) {
    throw new UserError('The allowance leaves nothing to change. Raise search.maxEdgeShare, or pass a larger graph.');
  }
  return {
    views: [{ graph: await resources.put(bytes), ...size, strayEdges, allowance }],
    encodings,
    origin: encodings.length > 1 ? 'chosen by clean accuracy' : "from the model's inputs",
  };
}

export async function inheritedConventions(
  model: ModelToFeed,
  { view, encoding }: Preprocessing<GraphView, GraphEncoding>,
  detect: boolean,
): Promise<Conventions<GraphView, GraphEncoding>> {
  const { encodings } = encodingsOf(model, view, detect ? undefined : encoding);
  return { views: [view], encodings, origin: encodings.length > 1 ? 'chosen by clean accuracy' : "the collection's" };
}
