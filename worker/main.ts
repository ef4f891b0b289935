import { readSettings } from '../activities/settings.js';
import { readTemporalConnection } from '../compute/temporal-connection.js';
import { messageOf, UserError } from '../core/errors.js';
import { withoutQuery } from '../db/database.js';
import { createLog } from './log.js';
import { runWorker } from './worker.js';

const { TEMPORAL_ADDRESS: address, DATABASE_URL: databaseUrl } = process.env;
try {
  if (!address || !databaseUrl) throw new UserError('Set TEMPORAL_ADDRESS and DATABASE_URL, or run "aeb worker".');
  await runWorker({ temporal: readTemporalConnection(address, process.env), databaseUrl }, readSettings());
  process.exit(0);
} catch (thrown) {
  const error = withoutQuery(thrown);
  createLog(process.env)('ERROR', messageOf(error), error instanceof UserError ? {} : { error });
  process.exit(error instanceof UserError ? 2 : 1);
}
