// The reference data, read without any of aeb's own readers or model code, so that a fault there cannot hide here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import type { Image } from '../domains/image/image.js';

const PIXELS = 32 * 32;
const RECORD_BYTES = 1 + 3 * PIXELS;
const CLASSES = 10;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];
const BATCH = 100;

/** One corruption at one severity, measured with the benchmark's own generators on the first 1,000 test images. */
export interface ReferenceCell {
  corruption: string;
  severity: number;
  resnet20_accuracy: number;
  mean_abs_diff: number;
}

export function readReferenceCells(folder: string): ReferenceCell[] {
  return parse<ReferenceCell>(readFileSync(join(folder, 'cifar10c-reference.csv')), { columns: true, cast: true });
}

export function readTestImages(folder: string, count: number): { images: Image[]; labels: number[] } {
  const bytes = gunzipSync(readFileSync(join(folder, 'cifar10/test_first5000.bin.gz')));
  const records = Array.from({ length: count }, (_, n) => bytes.subarray(n * RECORD_BYTES, (n + 1) * RECORD_BYTES));
  const images = records.map((record): Image => {
    const data = new Uint8Array(3 * PIXELS).map((_, i) => record[1 + (i % 3) * PIXELS + Math.floor(i / 3)]);
    return { width: 32, height: 32, channels: 3, data };
  });
  return { images, labels: records.map((record) => record[0]) };
}

/** ResNet-20, or a retrained `file` of it, as a function from images to logits. */
export async function openResNet20(
  folder: string,
  file = join(folder, 'models/cifar10-resnet20.onnx'),
): Promise<(images: Image[]) => Promise<Float32Array[]>> {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const { InferenceSession, Tensor } = await import('onnxruntime-node');
  const session = await InferenceSession.create(file, { intraOpNumThreads: 1 });
  return async (images) => {
    const rows: Float32Array[] = [];
    for (let start = 0; start < images.length; start += BATCH) {
      const batch = images.slice(start, start + BATCH);
      const input = new Float32Array(batch.length * 3 * PIXELS);
      batch.forEach(({ data }, n) => {
        for (let c = 0, to = n * 3 * PIXELS; c < 3; c++) {
          for (let pixel = 0; pixel < PIXELS; pixel++)
            input[to++] = (data[3 * pixel + c] / 255 - MEAN[c]) / DEVIATION[c];
        }
      });
      const { logits } = await session.run({ input: new Tensor(input, [batch.length, 3, 32, 32]) });
      rows.push(...batch.map((_, n) => (logits.data as Float32Array).slice(n * CLASSES, (n + 1) * CLASSES)));
    }
    return rows;
  };
}

export const topClass = (scores: Float32Array): number => scores.indexOf(Math.max(...scores));

/** The mean absolute change of a channel value, in levels of 255. */
export function meanAbsDiff(before: Image[], after: Image[]): number {
  let total = 0;
  before.forEach(({ data }, n) => {
    for (let i = 0; i < data.length; i++) total += Math.abs(data[i] - after[n].data[i]) / data.length;
  });
  return total / before.length;
}
