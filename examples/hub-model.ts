import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../core/util/errors.js';
import { fetchRepository, resolveModel } from '../models/hub.js';
import { TOKENIZER_FILES } from '../models/text/tokenizer.js';
import type { ExampleContext } from './example.js';

/** A text model's own ONNX file, or what `converter` makes of its weights where a mirror of the hub has only those. */
export async function hubModel(
  name: string,
  converter: string,
  { folder, log, python }: ExampleContext,
): Promise<string> {
  const converted = join(folder, 'model.onnx');
  if (existsSync(converted)) return converted;
  try {
    return await resolveModel(name, TOKENIZER_FILES, { log, preferCached: true });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  const choose = (files: string[]): string[] => [
    ...files.filter((file) => TOKENIZER_FILES.includes(file)),
    'model.safetensors',
  ];
  const source = await fetchRepository(name, choose, { log, preferCached: true });
  for (const file of TOKENIZER_FILES) {
    if (existsSync(join(source, file))) await copyFile(join(source, file), join(folder, file));
  }
  log('Converting the model to ONNX (first use only)...');
  await python(converter, [source, converted]);
  return converted;
}
