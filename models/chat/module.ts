import { messageOf } from '../../core/util/errors.js';
import { packagePath } from '../../system/package.js';
import { ComputeProcesses } from '../../system/processes/compute-processes.js';
import { withoutOurSecrets } from '../../system/programs/shell.js';
import type { Attempt, Chat, ChatRequest } from './chat.js';

export type ModuleJobs = { send(input: { path: string; request: ChatRequest }): Promise<Attempt> };

/** A user's module runs in processes of its own, so that one that hangs or crashes costs a call and not the worker. */
export function moduleChat(path: string, processes: number, env: NodeJS.ProcessEnv): Chat {
  const entry = packagePath('dist', 'models', 'chat', 'module-process.js');
  const pool = new ComputeProcesses<ModuleJobs>(entry, processes, withoutOurSecrets(env));
  return {
    advice: 'Correct its "module"',
    send: (request, signal) =>
      pool.run('send', { path, request }, { signal }).catch((error) => ({ kind: 'fault', detail: messageOf(error) })),
    close: () => pool.close(),
  };
}
