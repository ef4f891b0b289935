import type { RunConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { BORDERS, type Border } from '../image.js';

/** The value of `conditions.border`, where it is not the usual one. */
export function borderOf({ conditions, task }: RunConfig): Border | undefined {
  const given = typeof conditions === 'object' ? conditions.border : undefined;
  if (given === undefined) return task === 'detection' ? 'grey' : undefined;
  const name = typeof given === 'string' ? given.toLowerCase().replace('gray', 'grey') : given;
  const border = BORDERS.find((each) => each === name);
  if (task === 'detection' && (border === 'mirror' || border === 'wrap')) {
    throw new UserError(
      `conditions.border is ${border}, which would show objects again without their boxes. Use grey, black, white or edge.`,
    );
  }
  if (border) return border;
  throw new UserError(`conditions.border is ${JSON.stringify(given)}. Use one of: ${BORDERS.join(', ')}.`);
}
