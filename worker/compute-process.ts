import { readSettings } from '../activities/settings.js';
import { ArtifactStore } from '../db/artifacts.js';
import { createJobs } from '../engine/index.js';
import { Lab } from '../engine/lab.js';
import { serveJobs } from '../system/processes/serve.js';

const settings = readSettings();
serveJobs(createJobs(new Lab(new ArtifactStore(settings.artifacts, settings.bucket), settings)));
