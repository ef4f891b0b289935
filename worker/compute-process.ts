import { createJobs } from '../activities/jobs/index.js';
import { Lab } from '../activities/jobs/lab.js';
import { readSettings } from '../activities/settings.js';
import { serveJobs } from '../compute/pool/serve.js';
import { ArtifactStore } from '../db/artifacts.js';

const settings = readSettings();
serveJobs(createJobs(new Lab(new ArtifactStore(settings.artifacts, settings.bucket), settings)));
