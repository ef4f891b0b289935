import { UserError } from '../../core/util/errors.js';
import { coding } from './coding/index.js';
import type { Environment, Family, Task } from './family.js';
import { hiddenProfile } from './hidden-profile/index.js';
import { optimiser } from './optimiser/index.js';
import { program } from './program.js';
import { reasoning } from './reasoning.js';
import { reconfiguration } from './reconfiguration/index.js';
import { silo } from './silo/index.js';

export const FAMILIES: Family[] = [reasoning, hiddenProfile, silo, coding, optimiser, reconfiguration];

export function familyNamed(name: string): Family {
  const family = FAMILIES.find((candidate) => candidate.name === name);
  if (family) return family;
  throw new UserError(`There is no task family "${name}". Use one of ${FAMILIES.map((f) => f.name).join(', ')}.`);
}

export function environmentOf(task: Task): Environment {
  return task.family === program.name ? program : familyNamed(task.family);
}
