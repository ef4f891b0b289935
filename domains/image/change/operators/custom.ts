import { resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { z } from 'zod';
import type { OperatorSpec, ParameterValues } from '../../../../core/recipes/operator.js';
import { UserError } from '../../../../core/util/errors.js';
import { Random } from '../../../../core/util/random.js';
import {
  aFunction,
  checkNamesFree,
  faultsOf,
  importOperatorModule,
  operatorName,
  runOperator,
} from '../../../operator-module.js';
import { type Image, type ImageShape, valueCount } from '../../image.js';
import { levelsAt, write } from '../../wasm/workspace.js';
import { CORRUPTION_NAMES, type ImageOperator, type PixelDefinition, type SampleContext } from './types.js';

/** A user's operator changes an array of its own, which rounds and clamps what is written to it. */
interface CustomOperator extends Omit<PixelDefinition, 'prepare'> {
  family: string;
  prepare(parameters: ParameterValues, shape: ImageShape): (pixels: Uint8ClampedArray, sample: SampleContext) => void;
}

const TRY_OUT_SECONDS = 60;

const parameterSchema = z
  .strictObject({
    name: operatorName,
    unit: z.string(),
    min: z.number(),
    max: z.number(),
    log: z.boolean().optional(),
    integer: z.boolean().optional(),
    weakest: z.number().optional(),
    limits: z.tuple([z.number(), z.number()]).optional(),
  })
  .refine(({ min, max }) => min < max, 'make min less than max')
  .refine(
    ({ min, max, limits: [low, high] = [min, max] }) => low <= min && high >= max,
    'make limits include min and max',
  )
  .refine(({ min, log, limits: [low] = [min] }) => !log || low > 0, 'a log range needs min and limits above 0')
  .refine(
    ({ min, max, integer, limits = [] }) => !integer || [min, max, ...limits].every(Number.isInteger),
    'an integer range needs whole ends',
  )
  .refine(({ min, max, weakest = min }) => weakest >= min && weakest <= max, 'put weakest between min and max');

const operatorSchema = z.strictObject({
  name: operatorName,
  family: operatorName.refine(
    (family) => family !== 'geometry',
    'geometry bypasses the fidelity gate; pick another family',
  ),
  parameters: z
    .array(parameterSchema)
    .refine((list) => list.some(({ weakest }) => weakest !== undefined), 'mark one as a strength by giving it weakest')
    .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, 'give each a name of its own'),
  resembles: z.array(z.enum(CORRUPTION_NAMES)).default([]),
  needsColour: z.boolean().optional(),
  synthetic: z.boolean().optional(),
  describe: aFunction<CustomOperator['describe']>(),
  prepare: aFunction<CustomOperator['prepare']>(),
});

/** Checks what the user's functions return. */
function checked(operator: CustomOperator, path: string): CustomOperator {
  const attempt = <T>(work: () => T): T => runOperator(operator.name, path, work);
  const describe: CustomOperator['describe'] = (parameters, view) =>
    attempt(() => {
      const phrase: unknown = operator.describe(parameters, view);
      if (typeof phrase !== 'string' || !phrase) throw new Error('describe must return a phrase');
      return phrase;
    });
  const prepare: CustomOperator['prepare'] = (parameters, shape) =>
    attempt(() => {
      const change = operator.prepare(parameters, shape);
      if (typeof change !== 'function') throw new Error('prepare must return a function that changes the pixels');
      return (pixels, sample) =>
        attempt(() => {
          const result: unknown = change(pixels, sample);
          if (result === undefined || result === pixels || typeof result !== 'object') return;
          throw new Error('it must change the pixels in place, and return neither new ones nor a promise');
        });
    });
  return { ...operator, describe, prepare };
}

/** Runs the operator twice on a small image: one that does not repeat itself would break resuming and replay. */
function tryOut(operator: CustomOperator, path: string): void {
  const parameters: ParameterValues = Object.fromEntries(
    operator.parameters.map(({ name, min, max, weakest }) => [name, weakest === max ? min : max]),
  );
  const shape = { width: 32, height: 32, channels: 3 } as const;
  const image: Image = { ...shape, data: Uint8Array.from({ length: 32 * 32 * 3 }, (_, i) => (i * 37) % 251) };
  operator.describe(parameters, shape);
  const change = operator.prepare(parameters, shape);
  const [first, second] = [0, 1].map(() => {
    const pixels = new Uint8ClampedArray(image.data);
    change(pixels, { random: new Random(operator.name), donor: () => image });
    return pixels;
  });
  if (first.every((value, i) => value === second[i])) return;
  throw new UserError(
    `The operator ${operator.name} in ${path} gave two results for one image. Draw only from the "random" that it is handed, and keep no state between images.`,
  );
}

/** A client tries operators out too, and no worker watches over it. */
function tryOutInTime(operator: CustomOperator, path: string): void {
  try {
    runInNewContext('work()', { work: () => tryOut(operator, path) }, { timeout: 1000 * TRY_OUT_SECONDS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new UserError(
      `The operator ${operator.name} gave no answer in ${TRY_OUT_SECONDS} s for a small image. Fix it in ${path}.`,
    );
  }
}

function inWorkspace(operator: CustomOperator): ImageOperator {
  return {
    ...operator,
    prepare(parameters, shape) {
      const change = operator.prepare(parameters, { ...shape });
      return (address, sample) => {
        const pixels = levelsAt(address, valueCount(shape)).slice();
        change(pixels, sample);
        write(address, pixels);
      };
    },
  };
}

/** Reads a user's module, whose default export is an operator or a list of them. */
export async function loadCustomOperators(modulePath: string, builtIn: OperatorSpec[]): Promise<ImageOperator[]> {
  const path = resolve(modulePath);
  const candidates = [(await importOperatorModule(path)).default ?? []].flat();
  if (candidates.length === 0) {
    throw new UserError(`The operator module ${path} exports no operators. Write "export default [operator, ...]".`);
  }
  const operators = candidates.map((candidate, index) => {
    const { data, error } = operatorSchema.safeParse(candidate);
    if (data) return checked(data, path);
    throw new UserError(
      `Operator ${index + 1} in ${path} is not valid: ${faultsOf(error)}. See docs/reference/image-changes.md.`,
    );
  });
  checkNamesFree([...builtIn, ...operators], path);
  for (const operator of operators) tryOutInTime(operator, path);
  return operators.map(inWorkspace);
}
