import { pathToFileURL } from 'node:url';
import { messageOf } from '../../core/util/errors.js';
import { serveJobs } from '../../system/processes/serve.js';
import { type Attempt, replySchema } from './chat.js';
import type { ModuleJobs } from './module.js';

const rejected = (detail: string): Attempt => ({
  kind: 'rejected',
  detail,
  fix: 'Its default export must be a function from messages to a text, or to { text, tokens }. Check its "module"',
});

const jobs: ModuleJobs = {
  async send({ path, request: { messages, ...options } }) {
    const loaded = await import(pathToFileURL(path).href).catch((error: unknown) => new Error(messageOf(error)));
    if (loaded instanceof Error) return rejected(`it does not load: ${loaded.message}`);
    if (typeof loaded.default !== 'function') return rejected('it exports no function');
    const given: unknown = await loaded.default(messages, options);
    const reply = replySchema.safeParse(typeof given === 'string' ? { text: given } : given).data;
    return reply ? { kind: 'reply', ...reply } : rejected('it returns no text');
  },
};

serveJobs(jobs);
