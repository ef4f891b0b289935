import { test } from 'vitest';
import { domainNamed } from '../../domains/index.js';
import { loadConfig } from '../../engine/config-file.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';

test.each(['graph', 'retrieval'])('the %s domain refuses data without labels', async (domain) => {
  const folder = folderWith({});
  const { data } = await loadConfig({ config: { domain, models: 'a.onnx', data: { test: folder, labelled: false } } });
  await expectRefusal(domainNamed(domain).read.open(folder, data), /needs .* Remove data.labelled: false/);
});
