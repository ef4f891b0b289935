import { range, ranked } from '../../core/util/arrays.js';
import { type Results, sampleCount } from '../results/results.js';

/** The sets of models that are linked through shared samples and votes, the largest first. */
export function groupsOf({ models, cells, votes }: Results): number[][] {
  const parent = range(models.length);
  const rootOf = (model: number): number => {
    let root = model;
    while (parent[root] !== root) {
      parent[root] = parent[parent[root]];
      root = parent[root];
    }
    return root;
  };
  const join = (a: number, b: number): void => {
    parent[rootOf(b)] = rootOf(a);
  };
  for (let j = 0; j < sampleCount(cells); j++) {
    for (let at = cells.start[j] + 1; at < cells.start[j + 1]; at++) join(cells.model[at - 1], cells.model[at]);
  }
  for (const { left, right } of votes) join(left, right);
  const groups = models.map((): number[] => []);
  for (const model of models.keys()) groups[rootOf(model)].push(model);
  return ranked(
    groups.filter((group) => group.length > 0),
    (group) => group.length - group[0] / models.length,
  );
}
