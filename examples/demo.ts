// `npm start`: a whole small arms race on the Fashion-MNIST images in this folder.
import { AebClient } from '../client/client.js';
import { writeReport } from '../client/report/index.js';
import { inspectStack, stopStack } from '../client/stack/index.js';
import { showProgress } from '../client/terminal/progress.js';
import { describeResult } from '../client/terminal/summary.js';
import { log, print } from '../client/terminal/text.js';
import { packagePath } from '../compute/package.js';
import { messageOf } from '../core/errors.js';

async function demo(client: AebClient): Promise<void> {
  const run = await client.start({ config: packagePath('examples', 'fashion-mnist', 'aeb.yaml') });
  if (!(await showProgress(run))) {
    await run.cancel();
    throw new Error('The demo was cancelled.');
  }
  const result = await run.result();
  if (result.status !== 'completed') throw new Error(result.error?.message ?? `The demo's run is ${result.status}.`);
  print(describeResult(result));
  const { html } = await writeReport(run, { out: 'demo-report.html' });
  print(`\nThe report, with pictures: ${html}`);
}

const { services } = await inspectStack();
const wasUp = Object.values(services).some(({ pid }) => pid !== null);
const client = new AebClient({ log });
try {
  await demo(client);
} catch (error) {
  log(`Error: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await client.close();
  if (!wasUp) await stopStack({ log });
}
