import { readSettings } from '../activities/settings.js';
import { UserError } from '../core/util/errors.js';
import { readTemporalConnection } from './temporal-connection.js';
import { exitAfter, runWorker } from './worker.js';

await exitAfter(async () => {
  const { TEMPORAL_ADDRESS: address, DATABASE_URL: databaseUrl } = process.env;
  if (!address || !databaseUrl) throw new UserError('Set TEMPORAL_ADDRESS and DATABASE_URL, or run "aeb worker".');
  await runWorker({ temporal: readTemporalConnection(address, process.env), databaseUrl }, readSettings());
});
