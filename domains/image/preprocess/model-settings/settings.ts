import { z } from 'zod';
import { UserError } from '../../../../core/util/errors.js';
import { keepRatioSchema } from '../../image.js';
import { modelOptions } from '../../options.js';

/** The keys of a model, with what only its own files can say. */
const settingsSchema = modelOptions.extend({
  resize: modelOptions.shape.resize.or(z.literal('none')),
  cropRounding: z.literal('down').optional(),
  keepRatio: keepRatioSchema.optional(),
});

export type Settings = z.output<typeof settingsSchema>;
export type Sides = [height: number, width: number];

export const perChannel = z.union([z.number(), z.array(z.number())]);

/** Checks a file's JSON, and then the settings that it comes to. `where` opens the message. */
export function settingsFrom<T>(
  where: string,
  json: unknown,
  schema: z.ZodType<T>,
  read: (file: T) => object,
): Settings {
  const parsed = schema.transform(read).pipe(settingsSchema).safeParse(json);
  if (parsed.success) return parsed.data;
  const key = parsed.error.issues[0].path.join('.');
  throw new UserError(`${where} cannot be read: "${key}" is not usable. Correct or remove it.`);
}
