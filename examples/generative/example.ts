// A conditional VAE redraws the demo's Fashion-MNIST images, and the search finds the latent moves that fool its classifier.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../system/package.js';
import type { PrepareExample } from '../example.js';

const demo = (name: string): string => packagePath('examples', 'fashion-mnist', name);

export const prepare: PrepareExample = async ({ folder, data, log, python }) => {
  const [encoder, generator, referee] = ['encoder', 'generator', 'referee'].map((name) => join(folder, `${name}.onnx`));
  if (![encoder, generator, referee].every(existsSync)) {
    log('Training a conditional VAE and a referee (first use only, about a minute)...');
    await python('examples/generative/train_vae.py', [folder]);
  }
  return {
    config: {
      name: 'generative',
      models: [{ path: demo('model.onnx'), name: 'fashion-cnn' }],
      data: {
        test: data ?? demo('test-images-idx3-ubyte.gz'),
        train: demo('train-images-idx3-ubyte.gz'),
        labels: demo('labels.txt'),
      },
      search: {
        generative: { encoder, generator, referee },
        mode: 'per-sample',
        huntSamples: 200,
        queriesPerSample: 100,
        queries: 8000,
        finalists: 4,
        control: true,
      },
    },
  };
};
