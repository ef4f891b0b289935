import { lastLines } from '../../system/programs/run.js';
import { NOT_RUNNABLE_EXITS, startShell } from '../../system/programs/shell.js';
import { type Chat, MAX_REPLY_CHARACTERS, replySchema, type ToolCall } from './chat.js';

interface CommandOptions {
  args?: string[];
  input?: string;
  folder: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

interface CommandOutcome {
  /** Null if a signal ended it. */
  code: number | null;
  /** The end of it, if there is more than a reply may have. */
  output: string;
  /** How it ended, and its last words. */
  detail: string;
}

export async function runCommand(command: string, options: CommandOptions): Promise<CommandOutcome> {
  const { args = [], input = '', folder, env, signal } = options;
  signal.throwIfAborted();
  const { child, stop, ended } = startShell(command, args, env, folder);
  let [output, errors] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(-MAX_REPLY_CHARACTERS - 1);
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-4000);
  });
  child.stdin.end(input);
  signal.addEventListener('abort', stop);
  const [code, killedBy] = await ended.finally(() => signal.removeEventListener('abort', stop));
  signal.throwIfAborted();
  return { code, output, detail: [killedBy ?? `exit code ${code}`, lastLines(errors, 2)].filter(Boolean).join(': ') };
}

/** A command calls tools by printing `{ "toolCalls": [...] }`. Any other output is its text. */
function callsIn(output: string): { text: string; toolCalls?: ToolCall[] } | undefined {
  try {
    const reply = replySchema.parse(JSON.parse(output));
    return reply.toolCalls && reply;
  } catch {
    return undefined;
  }
}

/** A process for each call: the request as a line of JSON in, the reply as text out. */
export function commandChat(command: string, folder: string, env: NodeJS.ProcessEnv): Chat {
  const advice = 'Correct its "command"';
  return {
    advice,
    async send(request, signal) {
      const input = `${JSON.stringify(request)}\n`;
      const { code, output, detail } = await runCommand(command, { input, folder, env, signal });
      if (code === 0) return { kind: 'reply', ...((request.tools && callsIn(output)) ?? { text: output.trimEnd() }) };
      return NOT_RUNNABLE_EXITS.includes(code ?? 0)
        ? { kind: 'rejected', detail, fix: advice }
        : { kind: 'fault', detail };
    },
  };
}
