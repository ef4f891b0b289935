import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { messageOf, UserError } from '../core/util/errors.js';
import { during } from '../system/processes/progress-file.js';

export const operatorName = z.string().regex(/^[a-z][\w-]*$/i, 'use letters, digits, _ and -, starting with a letter');
export const aFunction = <T>(): z.ZodType<T> => z.custom<T>((value) => typeof value === 'function', 'give a function');

/** Runs a user's code. Whatever it throws is a mistake that names the operator, so that no run retries it. */
export function runOperator<T>(name: string, path: string, work: () => T): T {
  try {
    return during(`the operator ${name}`, work);
  } catch (error) {
    throw new UserError(`The operator ${name} failed: ${messageOf(error)}. Fix it in ${path}.`);
  }
}

export function faultsOf({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')).join('; ');
}

export function checkNamesFree(operators: { name: string }[], path: string): void {
  const names = operators.map(({ name }) => name);
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated) throw new UserError(`The operator name ${repeated} in ${path} is already taken. Rename it.`);
}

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
