import type { Agent, Episode } from '../../../agents/families/conversation.js';
import type { Family, Task } from '../../../agents/families/family.js';
import { generateTask, playEpisode } from '../../../agents/families/index.js';
import { scriptedAgent } from '../../../agents/solvers/scripted/index.js';
import type { ParameterValues } from '../../../core/recipes/operator.js';
import { fromUnit } from '../../../core/recipes/recipe.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

export const oracle = scriptedAgent({ kind: 'oracle' });

export function saying(reply: string): Agent {
  return async () => reply;
}

export function parametersAt(genes: Family['genes'], point: number[]): ParameterValues {
  return Object.fromEntries(genes.map((gene, i) => [gene.name, fromUnit(gene, point[i])]));
}

/** Every gene at the same place in its range. */
export function levelOf({ genes }: Pick<Family, 'genes'>, unit: number): ParameterValues {
  return parametersAt(genes, Array(genes.length).fill(unit));
}

/** Tasks from all over the family's space, unless `parameters` pins them. */
export function tasksOf<V, T>(family: Family<V, T>, count: number, parameters?: ParameterValues): Task<V, T>[] {
  const random = new Random('tasks', family.name);
  const anywhere = () =>
    parametersAt(
      family.genes,
      family.genes.map(() => random.next()),
    );
  return range(count).map((seed) => generateTask(family, seed, { ...anywhere(), ...parameters }));
}

export function playAll(tasks: Task[], agent: Agent): Promise<Episode[]> {
  return Promise.all(tasks.map((task) => playEpisode(task, agent)));
}

export function average(values: (number | null)[]): number {
  return sum(values.map(Number)) / values.length;
}

export async function meanScore(tasks: Task[], agent: Agent): Promise<number> {
  return average((await playAll(tasks, agent)).map(({ score }) => score));
}
