import { join } from 'node:path';
import { range } from '../../core/util/arrays.js';
import { scoreMatrixOf } from '../../pool/compression/matrix.js';
import { readFiles } from '../../pool/readers/index.js';
import type { Results } from '../../pool/results/results.js';
import { dataFolder } from '../harness.js';
import { meanOf } from './simulated.js';

/** The defaults were chosen on seeds from 100 up. */
export const SEEDS = range(5, Number(process.env.AEB_BENCH_FIRST_SEED ?? 0));

export async function scoresFile(name: string): Promise<Results> {
  return (await readFiles([join(dataFolder, 'scores', name)], {})).results;
}

export async function realMatrices(): Promise<{ name: 'ARC' | 'IFEval'; rows: number[][] }[]> {
  const rowsOf = async (file: string): Promise<number[][]> =>
    scoreMatrixOf(await scoresFile(file), 1).rows as number[][];
  return [
    { name: 'ARC', rows: await rowsOf('openllm-arc-challenge.csv') },
    { name: 'IFEval', rows: await rowsOf('openllm-ifeval.csv') },
  ];
}

export function withSpread(values: number[], decimals = 3): string {
  const mean = meanOf(values);
  const spread = Math.sqrt((meanOf(values.map((value) => (value - mean) ** 2)) * values.length) / (values.length - 1));
  return `${mean.toFixed(decimals)} ± ${spread.toFixed(decimals)}`;
}
