import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { withChecksum } from '../../system/output-kinds.js';
import { output } from '../../system/terminal.js';
import { command, type Flags, wholeNumber, withClient } from './shared.js';

export function addReportCommands(program: Command): void {
  command(program, 'report <id>', "write a run's report as one HTML file, with a Markdown summary beside it")
    .option('--out <file>', 'an .html file or a folder (default: ID.html)')
    .addOption(new Option('--markdown', 'print the summary, and write no file').conflicts(['out', 'json']))
    .action((id: string, flags: Flags & { out?: string; markdown?: boolean }) =>
      withClient(async (client) => {
        if (flags.markdown) {
          process.stdout.write(withChecksum((await client.run(id).findings()).markdown()));
          return;
        }
        const { writeReport } = await import('../report.js');
        output(
          flags,
          await writeReport(client.run(id), flags),
          ({ html, markdown }) => `Wrote ${html} and ${markdown}.`,
        );
      }),
    );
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
