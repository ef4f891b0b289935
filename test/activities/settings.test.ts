import { expect, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';

test('variables from a file that was saved on Windows read like clean ones', () => {
  const clean = { AEB_ARTIFACTS: 's3://bucket/a', AEB_TRAIN_DEVICE: 'cpu', AEB_WEBHOOK_URL: '' };
  const saved = Object.fromEntries(Object.entries(clean).map(([name, value]) => [name, `${value}\r`]));
  expect(readSettings(saved)).toMatchObject({
    bucket: { name: 'bucket', prefix: 'a/' },
    trainDevice: 'cpu',
    webhookUrl: undefined,
  });
});
