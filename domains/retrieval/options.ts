import { z } from 'zod';
import { CUTOFF } from '../../tasks/ranking/metrics.js';
import { PATH_OPTION } from '../domain.js';
import { ruleOptions, rulesSchema } from '../text/view.js';
import { MAX_CANDIDATES } from './query.js';

const text = z.string().min(1);
const attackedDocuments = z.number().int().min(1).max(MAX_CANDIDATES);

export const DEFAULT_DEPTH = 2 * CUTOFF;

export const dataOptions = z.object({
  queries: text.optional().meta(PATH_OPTION),
  documents: text.optional().meta(PATH_OPTION),
  /** A first stage's run files. */
  candidates: z
    .union([text, z.array(text).max(100)])
    .optional()
    .meta(PATH_OPTION),
  /** How many of a query's candidates the model ranks. */
  depth: z.number().int().min(2).max(MAX_CANDIDATES).optional(),
  queryColumn: text.optional(),
  documentColumn: text.optional(),
  labelColumn: text.optional(),
});

export type RetrievalData = z.output<typeof dataOptions>;

/** Only documents change, so there is no choice of which text to edit. */
export const searchOptions = ruleOptions.omit({ edit: true }).extend({
  /** So many of a query's irrelevant candidates are changed, from the top of the first stage's list. */
  attackedDocuments: attackedDocuments.default(3),
});

export const viewSchema = rulesSchema.extend({ attackedDocuments });

export type RetrievalView = z.output<typeof viewSchema>;
