import { z } from 'zod';
import { PATH_OPTION } from '../domain.js';

export const ADJACENCIES = ['plain', 'loops', 'symmetric', 'rows'] as const;
export type Adjacency = (typeof ADJACENCIES)[number];

export const modelOptions = z.object({
  /** The edges as they are; with self-loops; or with loops and normalised, symmetrically or by rows. */
  adjacency: z.enum(ADJACENCIES).optional(),
  /** The model takes each node's features over their sum. */
  normaliseFeatures: z.boolean().optional(),
});

export const dataOptions = z.object({
  edges: z.string().optional().meta(PATH_OPTION),
  splits: z.string().optional().meta(PATH_OPTION),
  idColumn: z.string().optional(),
  labelColumn: z.string().optional(),
});

export const searchOptions = z.object({
  maxEdgeShare: z.number().min(0).max(0.2).default(0.05),
  /** Of the feature values that are not 0. */
  maxFeatureShare: z.number().min(0).max(0.2).default(0.01),
  maxInjectedNodes: z.number().int().min(0).max(10_000).optional(),
  maxInjectedEdges: z.number().int().min(2).max(1000).default(20),
});

export type DataOptions = z.output<typeof dataOptions>;
