import type { RunConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { BORDERS, type Border } from '../image.js';

/** The value of `conditions.border`, if there is one. */
export function borderOf(conditions: RunConfig['conditions']): Border | undefined {
  const given = typeof conditions === 'object' ? conditions.border : undefined;
  if (given === undefined) return undefined;
  const name = typeof given === 'string' ? given.toLowerCase().replace('gray', 'grey') : given;
  const border = BORDERS.find((each) => each === name);
  if (border) return border;
  throw new UserError(`conditions.border is ${JSON.stringify(given)}. Use one of: ${BORDERS.join(', ')}.`);
}
