// `npm start`: a whole small arms race on the Fashion-MNIST images in this folder.

import { messageOf } from '../core/util/errors.js';
import { packagePath } from '../system/package.js';
import { log } from '../system/terminal.js';
import { runAndShow } from './run-and-show.js';

try {
  await runAndShow({
    start: { config: packagePath('examples', 'fashion-mnist', 'aeb.yaml') },
    report: 'demo-report.html',
  });
} catch (error) {
  log(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
}
