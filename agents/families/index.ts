import type { ParameterSpec, ParameterValues } from '../../core/recipes/operator.js';
import { UserError } from '../../core/util/errors.js';
import { Random } from '../../core/util/random.js';
import { coding } from './coding/index.js';
import { type Agent, Conversation, type Episode } from './conversation.js';
import type { Environment, Family, Task } from './family.js';
import { hiddenProfile } from './hidden-profile/index.js';
import { optimiser } from './optimiser/index.js';
import { program } from './program.js';
import { reasoning } from './reasoning.js';
import { reconfiguration } from './reconfiguration/index.js';
import { silo } from './silo/index.js';

export const FAMILIES: Family[] = [reasoning, hiddenProfile, silo, coding, optimiser, reconfiguration];

const MOST_DRAWS = 100_000;

export function familyNamed(name: string): Family {
  const family = FAMILIES.find((candidate) => candidate.name === name);
  if (family) return family;
  throw new UserError(`There is no task family "${name}". Use one of ${FAMILIES.map((f) => f.name).join(', ')}.`);
}

export function environmentOf(task: Task): Environment {
  return task.family === program.name ? program : familyNamed(task.family);
}

/** The first gene whose value is missing or out of its range. */
export function strayGene({ genes }: Family, parameters: ParameterValues): ParameterSpec | undefined {
  return genes.find(({ name, min, max, integer }) => {
    const value = parameters[name];
    return !(value >= min && value <= max && (!integer || Number.isInteger(value)));
  });
}

export function generateTask(family: Family, seed: number, parameters: ParameterValues): Task {
  const stray = strayGene(family, parameters);
  if (stray) {
    const { name, min, max, integer } = stray;
    throw new UserError(
      `The family ${family.name} needs "${name}" to be a ${integer ? 'whole ' : ''}number from ${min} to ${max}, not ${parameters[name]}.`,
    );
  }
  const random = new Random(family.name, seed);
  for (let i = 0; i < MOST_DRAWS; i++) {
    const drawn = family.draw(parameters, random);
    if (drawn) return { family: family.name, seed, parameters: { ...parameters }, ...drawn };
  }
  throw new Error(`The family ${family.name} found no task for ${JSON.stringify(parameters)}`);
}

export function playEpisode(task: Task, agent: Agent): Promise<Episode> {
  return environmentOf(task).play(task, new Conversation(agent));
}
