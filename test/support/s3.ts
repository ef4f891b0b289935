import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { S3Server } from '../../drill/s3-server.js';

export { freePorts } from '../../drill/s3-server.js';

/** A real S3 server for one test file. Its `env` is filled in before the first test. */
export function useS3(): S3Server {
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  const folder = mkdtempSync(join(tmpdir(), 'aeb-s3-'));
  const server = new S3Server(folder);
  beforeAll(() => server.start());
  afterAll(async () => {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  return server;
}
