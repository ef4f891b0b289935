import { readSettings } from '../activities/settings.js';
import { messageOf, UserError } from '../core/errors.js';
import { runWorker } from './worker.js';

const { TEMPORAL_ADDRESS: temporalAddress, DATABASE_URL: databaseUrl } = process.env;
try {
  if (!temporalAddress || !databaseUrl)
    throw new UserError('Set TEMPORAL_ADDRESS and DATABASE_URL, or run "aeb worker".');
  await runWorker({ temporalAddress, databaseUrl }, readSettings());
  process.exit(0);
} catch (error) {
  console.error(error instanceof UserError ? messageOf(error) : error);
  process.exit(error instanceof UserError ? 2 : 1);
}
