import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { withChecksum } from '../../system/output-kinds.js';
import { output } from '../../system/terminal.js';
import type { RunHandle } from '../run-handle.js';
import { runCommand } from './runs.js';
import { command, type Flags, wholeNumber, withClient } from './shared.js';

async function report(run: RunHandle, flags: Flags & { out?: string; markdown?: boolean }): Promise<void> {
  if (flags.markdown) return void process.stdout.write(withChecksum((await run.findings()).markdown()));
  const { writeReport } = await import('../report.js');
  output(flags, await writeReport(run, flags), ({ html, markdown }) => `Wrote ${html} and ${markdown}.`);
}

export function addReportCommands(program: Command): void {
  runCommand(program, 'report', "write a run's report as one HTML file, with a Markdown summary beside it", report)
    .option('--out <file>', 'an .html file or a folder (default: ID.html)')
    .addOption(new Option('--markdown', 'print the summary, and write no file').conflicts(['out', 'json']));
  command(program, 'ui', 'serve the dashboard on this machine, until Ctrl-C')
    .option('--port <n>', 'the port (default: 8234, or a free one if that is taken)', wholeNumber)
    .action((flags: Flags & { port?: number }) =>
      withClient(async (client) => {
        const { serveDashboard } = await import('../dashboard/server.js');
        const { url, close } = await serveDashboard(client, flags.port);
        const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
        output(flags, { url }, () => `The dashboard is at ${url}. Ctrl-C ends it, and the runs go on.`);
        await stopped;
        await close();
      }),
    );
}
