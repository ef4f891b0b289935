import { basename, dirname, join } from 'node:path';
import { LIMITS } from '../core/config/limits.js';
import { type Fields, isObject, readJson } from '../files/json.js';
import { isFile } from '../system/files.js';

export const MODEL_CONFIG = 'config.json';

/** A settings file beside a model. Hugging Face keeps the model in `onnx/`, and these one folder up. */
export async function findCompanion(folder: string, name: string): Promise<string | undefined> {
  const places = [join(folder, name), ...(basename(folder) === 'onnx' ? [join(dirname(folder), name)] : [])];
  for (const place of places) if (await isFile(place)) return place;
  return undefined;
}

/** Empty where there is none. A broken one is refused, since it may have named the classes, the task or the input. */
export async function readModelConfig(folder: string): Promise<Fields> {
  const path = await findCompanion(folder, MODEL_CONFIG);
  const fix = "Correct it, or copy it again. If it is another program's, give the model a folder of its own.";
  const config = path && (await readJson(path, LIMITS.classNamesBytes, fix));
  return isObject(config) ? config : {};
}
