import { messageOf, UserError } from '../../core/util/errors.js';
import { beginPosting, postProgress } from './board.js';
import { type JobReply, type JobRequest, type Jobs, WITH_BOARD } from './protocol.js';

/** The main loop of a compute process: runs what its parent asks, and ends when the parent does. */
export function serveJobs(jobs: Jobs): void {
  if (process.argv.includes(WITH_BOARD)) beginPosting();
  const reply = (message: JobReply): void => {
    postProgress();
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
