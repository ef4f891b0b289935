import { AebClient, type StartOptions } from '../client/client.js';
import { showProgress } from '../client/progress.js';
import { writeReport } from '../client/report.js';
import { inspectStack, startStack, stopStack } from '../client/stack/index.js';
import { UserError } from '../core/util/errors.js';
import { log, output, print } from '../system/terminal.js';

export interface Showing {
  start: StartOptions;
  /** Settings of the worker, for this run only. */
  settings?: Record<string, string>;
  json?: boolean;
  /** The path of the HTML report. */
  report: string;
}

async function follow(client: AebClient, { start, json, report }: Showing): Promise<void> {
  const run = await client.start(start);
  // A time limit, as in CI, ends the run as Ctrl-C does, and leaves no services behind.
  process.once('SIGTERM', () => process.kill(process.pid, 'SIGINT'));
  if (!(await showProgress(run))) {
    await run.cancel();
    throw new Error('The run was cancelled.');
  }
  const { result, text } = await run.findings();
  if (result.error?.isUserError) throw new UserError(result.error.message);
  if (result.status !== 'completed') throw new Error(result.error?.message ?? `The run is ${result.status}.`);
  output({ json }, result, text);
  const { html } = await writeReport(run, { out: report });
  (json ? log : print)(`\nThe report, with examples: ${html}`);
}

/** Makes one run, prints its result and writes its report. It leaves the stack as it found it. */
export async function runAndShow(showing: Showing): Promise<void> {
  const { settings = {} } = showing;
  const { services, workerSettings } = await inspectStack();
  const wasUp = Object.values(services).some(({ pid }) => pid !== null);
  const client = new AebClient({ log, env: { ...process.env, ...settings } });
  try {
    await follow(client, showing);
  } finally {
    await client.close();
    // A stack remembers its worker's settings, and an empty one clears what it remembers.
    const former = Object.keys(settings).map((name) => [name, workerSettings[name] ?? '']);
    if (!wasUp) await stopStack({ log });
    else if (former.length > 0) await startStack({ log, env: { ...process.env, ...Object.fromEntries(former) } });
  }
}
