import { resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../../core/util/errors.js';
import {
  aFunction,
  checkNamesFree,
  faultsOf,
  importOperatorModule,
  operatorName,
  runOperator,
} from '../../operator-module.js';
import { PARAPHRASE } from './paraphrase.js';
import { REWRITERS } from './rewriters.js';
import { SWAP_NAMES } from './swaps.js';
import { WORD_OPERATORS, type WordOperator } from './word-operators.js';

const operatorSchema = z.strictObject({
  name: operatorName,
  family: operatorName,
  action: z.string().min(1),
  needsCase: z.boolean().optional(),
  alternatives: aFunction<WordOperator['alternatives']>(),
});
const moduleSchema = z.object({ wordOperators: z.array(operatorSchema).nullish() });

/** The `wordOperators` that a user's module exports. It may have none, and serve another domain. */
export async function loadWordOperators(modulePath: string | undefined): Promise<WordOperator[]> {
  if (!modulePath) return [];
  const path = resolve(modulePath);
  const { data, error } = moduleSchema.safeParse(await importOperatorModule(path));
  if (!data) throw new UserError(`${path} is not valid: ${faultsOf(error)}. See docs/extending.md.`);
  const operators = data.wordOperators ?? [];
  checkNamesFree([...WORD_OPERATORS, ...REWRITERS, { name: PARAPHRASE }, SWAP_NAMES, ...operators], path);
  return operators.map((operator) => ({
    ...operator,
    alternatives: (word, random, most, texts, text) =>
      runOperator(operator.name, path, () => {
        const given = z.array(z.string()).safeParse(operator.alternatives(word, random, most, texts, text));
        if (!given.success) throw new Error('alternatives must return a list of strings');
        return given.data.slice(0, most);
      }),
  }));
}
