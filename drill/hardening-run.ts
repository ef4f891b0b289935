import type { StartOptions } from '../client/index.js';
import { demoPath, writeDemoSamples } from './demo.js';

export const GENERATIONS = 4;

/** A whole hardening run with the real trainer, a control and a final evaluation, in about 15 seconds of one core. */
export function smallHardening(folder: string, rounds: number): StartOptions {
  return {
    config: {
      models: [{ path: demoPath('model.onnx') }],
      data: { test: writeDemoSamples(folder, 'test', 400), train: writeDemoSamples(folder, 'train', 1000) },
      search: { generations: GENERATIONS, population: 10, minFidelity: 0.6, finalists: 4, finalistSamples: 100 },
      harden: {
        rounds,
        patience: rounds + 1,
        epochsPerRound: 3,
        controls: ['static'],
        maxCleanDrop: 1,
        checkpointSeconds: 0.1,
      },
      evaluation: { corruptions: false, attackSamples: 2, attackQueries: 20 },
    },
  };
}
