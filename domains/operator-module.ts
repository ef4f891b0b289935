import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf, UserError } from '../core/util/errors.js';
import { during } from '../system/processes/progress-file.js';

/** The exports of the module that AEB_OPERATORS names. */
export async function importOperatorModule(path: string): Promise<Record<string, unknown>> {
  if (!existsSync(path)) {
    throw new UserError(`The operator module ${path} does not exist. Set AEB_OPERATORS to the path of an ES module.`);
  }
  try {
    return await during(`loading the operator module ${path}`, () => import(pathToFileURL(path).href), {
      isSlowAtFirst: true,
    });
  } catch (error) {
    throw new UserError(
      `The operator module ${path} did not load: ${messageOf(error)}. Make it a valid ES module (.mjs).`,
    );
  }
}
