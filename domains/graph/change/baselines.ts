import { Random } from '../../../core/util/random.js';
import { LoadCache } from '../../../system/cache.js';
import type { OutsideSuite } from '../../domain.js';
import type { Graph } from '../graph.js';
import type { Allowance, Edit, NodeSample } from '../view.js';
import { GraphEditor } from './editor.js';
import { surrogateOf } from './surrogate.js';

const SEVERITIES = 5;
/** A small or full graph may have no room for the budget. */
const TRIES_PER_CHANGE = 1000;
const DROPPED_EDGES = 0.2;

function repeat(times: number, attempt: () => boolean): void {
  for (let done = 0, tries = 0; done < times && tries < TRIES_PER_CHANGE * times; tries++) done += Number(attempt());
}

/** Flips random pairs that have one end among the `targets`. In a sparse graph nearly all are additions. */
export function randomFlips(graph: Graph, targets: number[], budget: number, random: Random): Edit {
  const editor = new GraphEditor(graph);
  repeat(budget, () => {
    const [a, b] = [random.pick(targets), random.int(graph.size)];
    return editor.add(a, b) || editor.remove(a, b);
  });
  return editor.edit;
}

/** Disconnect internally, connect externally (Waniek et al.): half of the budget each, at the `targets`. */
export function dice(graph: Graph, targets: number[], labels: number[], budget: number, random: Random): Edit {
  const editor = new GraphEditor(graph);
  const inner = targets.flatMap((a) => graph.neighbours[a].flatMap((b) => (labels[a] === labels[b] ? [[a, b]] : [])));
  for (const [a, b] of random.shuffled(inner)) if (editor.edgesChanged < budget >> 1) editor.remove(a, b);
  repeat(budget - editor.edgesChanged, () => {
    const [a, b] = [random.pick(targets), random.int(graph.size)];
    return labels[a] !== labels[b] && editor.add(a, b);
  });
  return editor.edit;
}

/** Copies of random nodes, linked to random targets. */
function randomInjection(graph: Graph, targets: number[], nodes: number, edges: number, random: Random): Edit {
  const editor = new GraphEditor(graph);
  for (let made = 0; made < nodes; made++) {
    const node = editor.inject(graph.featuresOf(random.int(graph.size)));
    repeat(edges, () => editor.add(node, random.pick(targets)));
  }
  return editor.edit;
}

function randomFeatures(graph: Graph, targets: number[], budget: number, random: Random): Edit {
  const editor = new GraphEditor(graph);
  repeat(budget, () => {
    const [node, feature] = [random.pick(targets), random.int(graph.stored.features.width)];
    const [now, low, high] = [graph.featuresOf(node).get(feature) ?? 0, graph.low[feature], graph.high[feature]];
    return low < high && editor.setFeature(node, feature, now - low < high - now ? high : low);
  });
  return editor.edit;
}

/** DropEdge, the usual augmentation of graphs. */
export function dropEdges(graph: Graph, seed: number): Edit {
  const [editor, random] = [new GraphEditor(graph), new Random(seed, 'drop edges')];
  for (const [a, b] of graph.stored.edges) if (random.chance(DROPPED_EDGES)) editor.remove(a, b);
  return editor.edit;
}

/** The usual attacks without a search, at a fifth of the allowance up to all of it. They know what the operators know. */
export function baselineSuite(allowance: Allowance, loadGraph: () => Promise<Graph>): OutsideSuite<NodeSample> {
  type Case = [spends: keyof Allowance, (graph: Graph, targets: number[], budget: number, random: Random) => Edit];
  const cases: Record<string, Case> = {
    'random-flips': ['edges', randomFlips],
    dice: [
      'edges',
      (graph, targets, budget, random) => dice(graph, targets, surrogateOf(graph).guesses, budget, random),
    ],
    'random-features': ['features', randomFeatures],
    'random-injection': [
      'nodes',
      (graph, targets, budget, random) => randomInjection(graph, targets, budget, allowance.edgesPerNode, random),
    ],
  };
  const latest = new LoadCache<Edit>(1);
  return {
    source: "attacks without a search, within the run's allowance",
    cases: Object.entries(cases).flatMap(([name, [spends]]) =>
      allowance[spends] > 0 ? [{ name, main: true, severities: SEVERITIES }] : [],
    ),
    async apply(samples, name, severity) {
      const edit = await latest.get(`${name} ${severity}`, async () => {
        const graph = await loadGraph();
        const [spends, attack] = cases[name];
        const budget = Math.floor((severity * allowance[spends]) / SEVERITIES);
        return attack(graph, graph.stored.testNodes, budget, new Random(name));
      });
      return samples.map(({ sample }) => ({ ...sample, edit }));
    },
    normalise: () => null,
  };
}
