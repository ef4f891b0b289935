import { resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, UserError } from '../../../core/util/errors.js';
import { during } from '../../../system/processes/progress-file.js';
import { importOperatorModule } from '../../operator-module.js';
import { REWRITERS } from './rewriters.js';
import { PARAPHRASE, SWAP_NAMES } from './toolkit.js';
import { WORD_OPERATORS, type WordOperator } from './word-operators.js';

const name = z.string().regex(/^[a-z][\w-]*$/i, 'use letters, digits, _ and -, starting with a letter');
const operatorsSchema = z.array(
  z.strictObject({
    name,
    family: name,
    action: z.string().min(1),
    needsCase: z.boolean().optional(),
    alternatives: z.custom<WordOperator['alternatives']>((value) => typeof value === 'function', 'give a function'),
  }),
);

/** Whatever goes wrong in the user's code is a mistake that names the operator, so that no run retries it. */
function blamed(operator: WordOperator, path: string): WordOperator {
  const alternatives: WordOperator['alternatives'] = (word, random, most, texts) => {
    try {
      const given = during(`the operator ${operator.name}`, () => operator.alternatives(word, random, most, texts));
      const { data } = z.array(z.string()).safeParse(given);
      if (!data) throw new Error('alternatives must return a list of strings');
      return data.slice(0, most);
    } catch (error) {
      throw new UserError(`The operator ${operator.name} failed: ${messageOf(error)}. Fix it in ${path}.`);
    }
  };
  return { ...operator, alternatives };
}

/** The `wordOperators` that a user's module exports. It may have none, and serve another domain. */
export async function loadWordOperators(modulePath: string | undefined): Promise<WordOperator[]> {
  if (!modulePath) return [];
  const path = resolve(modulePath);
  const parsed = operatorsSchema.safeParse((await importOperatorModule(path)).wordOperators ?? []);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(
      (issue) => `${['wordOperators', ...issue.path].join('.')}: ${issue.message}`,
    );
    throw new UserError(`${path} is not valid: ${faults.join('; ')}. See docs/text.md.`);
  }
  const taken = [...WORD_OPERATORS, ...REWRITERS, ...parsed.data]
    .map((each) => each.name)
    .concat(PARAPHRASE, SWAP_NAMES);
  const repeated = taken.find((each, place) => taken.indexOf(each) < place);
  if (repeated) throw new UserError(`The operator name ${repeated} in ${path} is already taken. Rename it.`);
  return parsed.data.map((operator) => blamed(operator, path));
}
