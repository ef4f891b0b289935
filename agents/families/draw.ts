import type { ParameterValues } from '../../core/recipes/operator.js';
import { UserError } from '../../core/util/errors.js';
import { Random } from '../../core/util/random.js';
import type { Family, Task } from './family.js';

export type Drawn<View, Truth> = Pick<Task<View, Truth>, 'view' | 'truth' | 'chance' | 'text'>;

const MAX_ATTEMPTS = 100_000;

export const MEMBER_NAMES = ['Ada', 'Ben', 'Cleo', 'Dev', 'Eli', 'Fay', 'Gus', 'Hana'];

/** The first draw that `attempt` does not reject. */
export function drawTask<View, Truth>(
  { name, genes }: Pick<Family, 'name' | 'genes'>,
  seed: number,
  parameters: ParameterValues,
  attempt: (random: Random) => Drawn<View, Truth> | undefined,
): Task<View, Truth> {
  for (const { name: gene, min, max, integer } of genes) {
    const value = parameters[gene];
    if (value >= min && value <= max && (!integer || Number.isInteger(value))) continue;
    const kind = integer ? 'a whole number' : 'a number';
    throw new UserError(`The family ${name} needs "${gene}" to be ${kind} from ${min} to ${max}, not ${value}.`);
  }
  const random = new Random(name, seed);
  for (let i = 0; i < MAX_ATTEMPTS; i++) {
    const drawn = attempt(random);
    if (drawn) return { family: name, seed, parameters: { ...parameters }, ...drawn };
  }
  throw new Error(`The family ${name} found no task for ${JSON.stringify(parameters)}`);
}
