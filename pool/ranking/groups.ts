import { DisjointSets } from '../../core/samples/clusters.js';
import { groupBy, ranked } from '../../core/util/arrays.js';
import { type Results, sampleCount } from '../results/results.js';

/** The sets of models that are linked through shared samples and votes, the largest first. */
export function groupsOf({ models, cells, votes }: Results): number[][] {
  const linked = new DisjointSets(models.length);
  for (let j = 0; j < sampleCount(cells); j++) {
    for (let at = cells.start[j] + 1; at < cells.start[j + 1]; at++) linked.join(cells.model[at], cells.model[at - 1]);
  }
  for (const { left, right } of votes) linked.join(right, left);
  return ranked([...groupBy(models.keys(), (model) => linked.find(model)).values()], ({ length }) => length);
}
