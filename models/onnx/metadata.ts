import { readFile } from 'node:fs/promises';
import { decodeModel, metadataOf } from './proto.js';

export async function readMetadata(path: string): Promise<Record<string, string>> {
  const model = decodeModel(await readFile(path));
  return model ? metadataOf(model) : {};
}
