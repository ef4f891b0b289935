import { messageOf, UserError } from '../../core/util/errors.js';
import { beginRecording, recordProgress } from './progress-file.js';
import { type JobReply, type JobRequest, type Jobs, WITH_PROGRESS_FILE } from './protocol.js';

/** The main loop of a compute process: runs what its parent asks, and ends when the parent does. */
export function serveJobs(jobs: Jobs): void {
  if (process.argv.includes(WITH_PROGRESS_FILE)) beginRecording();
  const reply = (message: JobReply): void => {
    recordProgress();
    process.send?.(message, undefined, undefined, (error) => error && process.exit(0));
  };
  process.on('disconnect', () => process.exit(0));
  // Ctrl-C and a service manager's SIGTERM reach the whole process group; the parent decides when this process stops.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  process.on('message', async ({ job, input }: JobRequest) => {
    try {
      const result = await jobs[job](input as never, (progress) => reply({ kind: 'progress', progress }));
      reply({ kind: 'result', result });
    } catch (error) {
      const { stack, code }: Partial<NodeJS.ErrnoException> = error instanceof Error ? error : {};
      reply({ kind: 'error', message: messageOf(error), stack, code, isUserError: error instanceof UserError });
    }
  });
}
