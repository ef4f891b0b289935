import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { StartOptions } from '../../client/index.js';
import { packagePath } from '../../system/package.js';
import { CIFAR_TEST, dataFolder, RESNET_20 } from '../harness.js';

const { values } = parseArgs({
  allowPositionals: true,
  options: {
    /** ResNet-18, as export_imagenet_models.py writes it. Without it, the parts that need it are left out. */
    resnet18: { type: 'string' },
    /** The names of the parts to run; by default all. */
    only: { type: 'string', multiple: true },
    /** For a quick trial: the share of the samples and generations that `scale` takes. */
    share: { type: 'string', default: '1' },
    /** Settings for every run, as for `aeb start-run`. */
    set: { type: 'string', multiple: true, default: [] },
  },
});

export const wants = (part: string): boolean => values.only?.includes(part) ?? true;

export const scaled = (amount: number): number => 10 * Math.ceil((amount * Number(values.share)) / 10);

export const PHOTOS = join(dataFolder, 'imagenet-sample');
/** What comes after a search is no part of its speed. */
export const SHORT_ENDING = [
  'search.finalists=1',
  'search.finalistSamples=8',
  'search.confirmSamples=8',
  'search.curveQueries=0',
];

export interface Subject {
  name: string;
  side: number;
  model: string;
  data: string;
}

export const SMALL: Subject = { name: 'ResNet-20 at 32 px', side: 32, model: RESNET_20, data: CIFAR_TEST };

const demo = (name: string): string => packagePath('examples', 'fashion-mnist', name);
export const DEMO = { model: demo('model.onnx'), data: demo('test-images-idx3-ubyte.gz') };

export function large(): Subject | null {
  if (values.resnet18) return { name: 'ResNet-18 at 224 px', side: 224, model: values.resnet18, data: PHOTOS };
  console.log('224 px is left out: pass --resnet18 FILE, from bench/export_imagenet_models.py.');
  return null;
}

export function runOf({ model, data }: Pick<Subject, 'model' | 'data'>, id: string, set: string[] = []): StartOptions {
  return { id, models: [model], data, set: [...set, ...values.set] };
}
