import sharp from 'sharp';
import { createJobs } from '../activities/jobs/index.js';
import { Lab } from '../activities/jobs/lab.js';
import { readSettings } from '../activities/settings.js';
import { serveJobs } from '../compute/pool/serve.js';
import { ArtifactStore } from '../db/artifacts.js';

// There is a process for each core already, and no picture is decoded twice.
sharp.concurrency(1);
sharp.cache(false);

const settings = readSettings();
serveJobs(createJobs(new Lab(new ArtifactStore(settings.artifacts, settings.bucket), settings)));
