import { z } from 'zod';

const whole = z.number().int().min(0);

export const viewSchema = z.object({
  /** The artifact with the `StoredGraph`. */
  graph: z.hash('sha256'),
  nodes: whole,
  edges: whole,
  width: whole,
  /** Lines of the edge list that named a node that does not exist. */
  strayEdges: whole,
  /** How much of each kind a recipe may change if it changes nothing else. */
  allowance: z.object({ edges: whole, features: whole, nodes: whole, edgesPerNode: whole }),
});

const edge = z.tuple([whole, whole]);

export const editSchema = z.object({
  added: z.array(edge),
  removed: z.array(edge),
  /** New nodes are numbered after the graph's own. Their edges and features are in the other lists. */
  injected: whole.max(10_000),
  features: z.array(z.tuple([whole, whole, z.number()])).describe('Node, feature, new value'),
});

export type GraphView = z.output<typeof viewSchema>;
export type Allowance = GraphView['allowance'];
export type Edge = z.output<typeof edge>;
export type Edit = z.output<typeof editSchema>;

/** A node in its graph. All the nodes that meet a recipe share one edit, and so one pass through the model. */
export interface NodeSample {
  node: number;
  id: string;
  edit: Edit | null;
}
