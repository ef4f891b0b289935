import { readSettings } from '../activities/settings.js';
import { EPISODE_JOBS } from '../agents/episodes/jobs.js';
import { ArtifactStore } from '../db/artifacts.js';
import { createEngine } from '../engine/engine.js';
import { engineJobs } from '../engine/jobs/index.js';
import { poolJobs } from '../pool/jobs.js';
import { serveJobs } from '../system/processes/serve.js';

const settings = readSettings();
const store = new ArtifactStore(settings.artifacts, settings.bucket);
serveJobs({ ...engineJobs(createEngine(store, settings)), ...EPISODE_JOBS, ...poolJobs(store) });
