import { edgeKey, type Graph, ordered } from '../graph.js';
import type { Edit } from '../view.js';

/** Builds an edit. Each method does nothing and gives false where its change would break a rule. */
export class GraphEditor {
  readonly edit: Edit = { added: [], removed: [], injected: 0, features: [] };
  private readonly degrees: number[];
  private readonly touchedEdges = new Set<number>();
  private readonly touchedFeatures = new Set<number>();

  constructor(readonly graph: Graph) {
    this.degrees = graph.neighbours.map(({ length }) => length);
  }

  get edgesChanged(): number {
    return this.touchedEdges.size;
  }

  degreeOf(node: number): number {
    return this.degrees[node];
  }

  add(a: number, b: number): boolean {
    if (a === b || this.graph.hasEdge(a, b) || this.touchedEdges.has(edgeKey(a, b))) return false;
    this.edit.added.push(ordered(a, b));
    return this.touch(a, b, 1);
  }

  remove(a: number, b: number): boolean {
    if (!this.graph.hasEdge(a, b) || this.touchedEdges.has(edgeKey(a, b))) return false;
    if (this.degrees[a] < 2 || this.degrees[b] < 2) return false;
    this.edit.removed.push(ordered(a, b));
    return this.touch(a, b, -1);
  }

  setFeature(node: number, feature: number, value: number): boolean {
    const key = node * this.graph.stored.features.width + feature;
    if (this.touchedFeatures.has(key)) return false;
    this.touchedFeatures.add(key);
    this.edit.features.push([node, feature, value]);
    return true;
  }

  /** Gives the new node. */
  inject(features: Iterable<[feature: number, value: number]>): number {
    const node = this.degrees.push(0) - 1;
    this.edit.injected++;
    for (const [feature, value] of features) this.setFeature(node, feature, value);
    return node;
  }

  private touch(a: number, b: number, change: number): true {
    this.touchedEdges.add(edgeKey(a, b));
    this.degrees[a] += change;
    this.degrees[b] += change;
    return true;
  }
}
