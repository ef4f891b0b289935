import { range } from '../../../core/util/arrays.js';
import { edgeKey, type Graph } from '../graph.js';
import type { Allowance, Edit } from '../view.js';

/** The fidelity that is lost when a recipe spends all of its allowance. */
const FULL_LOSS = 0.2;

/** The first rule that an edit breaks, whatever made it. */
function brokenRule(graph: Graph, { added, removed, injected, features }: Edit, edgesPerNode: number): string | null {
  const size = graph.size + injected;
  if (added.some(([a, b]) => a === b)) return 'a self-loop';
  if ([...added.flat(), ...features.map(([node]) => node)].some((node) => node >= size)) return 'an unknown node';
  const keys = new Set([...added, ...removed].map(([a, b]) => edgeKey(a, b)));
  if (keys.size < added.length + removed.length || added.some(([a, b]) => graph.hasEdge(a, b))) return 'a doubled edge';
  if (removed.some(([a, b]) => !graph.hasEdge(a, b))) return 'the removal of an edge that is not there';

  const degrees = range(size).map((node) => graph.neighbours[node]?.length ?? 0);
  for (const node of added.flat()) degrees[node]++;
  for (const node of removed.flat()) degrees[node]--;
  if (removed.flat().some((node) => degrees[node] === 0)) return 'a node cut off';
  if (degrees.slice(graph.size).some((degree) => degree > edgesPerNode)) return 'an injected node with too many edges';

  if (features.some(([, feature, value]) => !(value >= graph.low[feature] && value <= graph.high[feature]))) {
    return 'a feature out of range';
  }
  const active = new Uint32Array(injected);
  for (const [node, , value] of features) if (node >= graph.size && value !== 0) active[node - graph.size]++;
  return active.some((count) => count > graph.mostActive) ? 'an injected node with too many features' : null;
}

/** The share of the allowance that an edit spends. Edges, features and injected nodes draw on it together. */
function spentBy({ size }: Graph, edit: Edit, allowance: Allowance): number {
  const share = (used: number, allowed: number): number => (used === 0 ? 0 : used / allowed);
  return (
    share(edit.removed.length + edit.added.filter(([a, b]) => a < size && b < size).length, allowance.edges) +
    share(edit.features.filter(([node]) => node < size).length, allowance.features) +
    share(edit.injected, allowance.nodes)
  );
}

/** 0 for an edit that breaks a rule or overspends, and 0.8 to 1 for any other. */
export function fidelityOf(graph: Graph, edit: Edit, allowance: Allowance): number {
  const spent = spentBy(graph, edit, allowance);
  // Shares that add up to 1 may come out a hair above it.
  if (spent > 1 + 1e-9 || brokenRule(graph, edit, allowance.edgesPerNode)) return 0;
  return 1 - FULL_LOSS * Math.min(1, spent);
}
