import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fetchRepository, resolveModel } from '../../compute/hub.js';
import { packagePath } from '../../compute/package.js';
import { TOKENIZER_FILES } from '../../compute/text/tokenizer.js';
import { UserError } from '../../core/errors.js';
import type { ExampleContext, PrepareExample } from '../example.js';

const MODEL = 'hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english';
const SETTINGS = ['config.json', 'tokenizer_config.json', 'vocab.txt'];

/** The model's own ONNX file, or a conversion of its weights where a mirror of the hub serves only those. */
export async function sentimentModel({ folder, log, python }: ExampleContext): Promise<string> {
  const converted = join(folder, 'model.onnx');
  if (existsSync(converted)) return converted;
  try {
    return await resolveModel(MODEL, TOKENIZER_FILES, { log, preferCached: true });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  const source = await fetchRepository(MODEL, () => [...SETTINGS, 'model.safetensors'], { log, preferCached: true });
  for (const name of SETTINGS) await copyFile(join(source, name), join(folder, name));
  log('Converting the model to ONNX (first use only)...');
  await python('examples/text/convert_distilbert.py', [source, converted]);
  return converted;
}

export const prepare: PrepareExample = async (context) => ({
  config: {
    name: 'text-example',
    domain: 'text',
    models: [{ path: await sentimentModel(context), name: 'distilbert-sst2' }],
    data: {
      test: context.data ?? packagePath('examples', 'text', 'test.tsv'),
      train: packagePath('examples', 'text', 'train.tsv'),
    },
    search: { queries: 1200, population: 16, finalists: 6, finalistSamples: 60, confirmSamples: 200 },
  },
});
