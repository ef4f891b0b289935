import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../../db/bucket.js';
import { folderWith } from '../support/scratch-files.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';

/** The client's settings. No request is sent. */
async function configWith(variables: NodeJS.ProcessEnv) {
  const folder = folderWith({ config: '[profile far]\nregion = ap-east-1\n[profile bare]\n' });
  const files = { AWS_CONFIG_FILE: join(folder, 'config'), AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none') };
  const keys = { AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test', AWS_ENDPOINT_URL: 'http://127.0.0.1:1' };
  return (await connect({ env: { ...files, ...keys, ...variables } })).config;
}

test.each([
  [{ AWS_PROFILE: 'far' }, 'ap-east-1'],
  [{ AWS_PROFILE: 'far', AWS_REGION: 'eu-west-1' }, 'eu-west-1'],
  [{ AWS_PROFILE: 'bare' }, 'us-east-1'],
])('with %o the region is %s', async (variables, region) => {
  expect(await (await configWith(variables)).region()).toBe(region);
});

test.each([
  [{}, true],
  [{ AEB_S3_PATH_STYLE: 'false' }, false],
  [{ AWS_ENDPOINT_URL: 'https://s3.eu-west-1.amazonaws.com' }, false],
  [{ AWS_ENDPOINT_URL: 'https://s3.eu-west-1.amazonaws.com', AEB_S3_PATH_STYLE: 'true' }, true],
])('with %o, path style is %s', async (variables, isByPath) => {
  expect((await configWith(variables)).forcePathStyle).toBe(isByPath);
});
