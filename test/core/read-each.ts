// Reads each of the given files, in a process whose memory the limits' test caps, and prints how each was refused.
import { dirname } from 'node:path';
import { readCollection } from '../../collections/format/manifest.js';
import { readGraph } from '../../domains/graph/read/index.js';
import { openImageSource } from '../../domains/image/read/index.js';
import { decodeFile } from '../../domains/image/read/records.js';
import { loadConfig } from '../../engine/config-file.js';
import { readClassNames } from '../../files/class-names.js';
import { loadTable } from '../../files/tables/load.js';
import { findModelFiles } from '../../models/onnx/model-files.js';
import { loadOnnx } from '../../models/onnx/session.js';
import { readTokenizerFiles } from '../../models/text/tokenizer-files.js';
import { readFiles } from '../../pool/readers/index.js';

const READ: Record<string, (path: string) => Promise<unknown>> = {
  config: (config) => loadConfig({ config }),
  collection: (path) => readCollection(dirname(path)),
  classes: readClassNames,
  tokenizer: (path) => readTokenizerFiles(dirname(path), 'model'),
  model: (path) => findModelFiles(path).then(() => loadOnnx(path, 'model')),
  image: decodeFile,
  images: openImageSource,
  table: loadTable,
  graph: (path) => readGraph(path, {}),
  pool: (path) => readFiles([path], {}),
};

const refusals: string[] = [];
for (const [reader, path] of JSON.parse(process.argv[2])) {
  const refusal = await READ[reader](path).then(
    () => 'It was read.',
    (error) => (['UserError', 'UnreadableSample'].includes(error.name) ? error.message : Promise.reject(error)),
  );
  refusals.push(refusal);
}
console.log(JSON.stringify({ refusals, peakKilobytes: process.resourceUsage().maxRSS }));
