import { pathToFileURL } from 'node:url';
import { serveJobs } from '../../../system/processes/serve.js';
import { moduleJobs } from './module-jobs.js';

serveJobs(moduleJobs(() => import(pathToFileURL(process.env.AEB_ENVIRONMENT_MODULE ?? '').href)));
