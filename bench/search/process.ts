// A compute process of the search benchmark. Each job is one whole search.

import sharp from 'sharp';
import { ArtifactStore } from '../../db/artifacts.js';
import { createEngine } from '../../engine/engine.js';
import { serveJobs } from '../../system/processes/serve.js';
import { prepareModel } from './evaluator.js';
import { runMethod } from './methods.js';
import { searchPreset } from './presets.js';

sharp.concurrency(1);
sharp.cache(false);

const engine = createEngine(new ArtifactStore(process.env.AEB_ARTIFACTS as string));
const jobs = {
  prepareModel: (order: Parameters<typeof prepareModel>[1]) => prepareModel(engine, order),
  searchPreset: (order: Parameters<typeof searchPreset>[1]) => searchPreset(engine, order),
  runMethod: (order: Parameters<typeof runMethod>[1]) => runMethod(engine, order),
};
export type SearchJobs = typeof jobs;

serveJobs(jobs);
