import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { writeDemoSamples } from '../../drill/demo.js';
import { DEMO, repoPath } from '../support/stack.js';

/** One short round with no controls. Only noise is searched, which the demo's model learns to bear quickly. */
export const SMALL_RACE = [
  `data.train=${DEMO.train}`,
  'conditions=all',
  'search.generations=2',
  'search.finalists=2',
  'search.minFidelity=0.5',
  'search.exclude=[geometry,photometric,colour,blur,weather,occlusion,digital,pattern]',
  'harden.rounds=1',
  'harden.epochsPerRound=1',
  'harden.controls=[]',
  'harden.maxCleanDrop=0.05',
  'harden.checkpointSeconds=0.05',
  'evaluation.corruptions=false',
  'evaluation.attackSamples=0',
];

/** An AEB_TRAINER that keeps the contract, and hands back the demo's model whatever it is given. */
export const FORGETFUL_TRAINER = `"${process.execPath}" "${repoPath('test/scenarios/forgetful-trainer.mjs')}" "${DEMO.model}"`;

export const DEMO_PIXELS = 28 * 28;

export function demoTestData(): { pixels: Buffer; labels: Buffer } {
  return {
    pixels: gunzipSync(readFileSync(DEMO.test)).subarray(16),
    labels: gunzipSync(readFileSync(DEMO.test.replace('images-idx3', 'labels-idx1'))).subarray(8),
  };
}

export const writeFirstSamples = (folder: string, count: number): string => writeDemoSamples(folder, 'test', count);
