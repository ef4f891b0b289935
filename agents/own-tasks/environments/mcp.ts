import type { Client } from '@modelcontextprotocol/client';
import PQueue from 'p-queue';
import { messageOf } from '../../../core/util/errors.js';
import { VERSION } from '../../../system/package.js';
import { withoutOurSecrets } from '../../../system/programs/shell.js';
import type { Json } from '../task.js';
import { type Environment, EnvironmentFailure, type MadeCall, type Session } from './environment.js';

export interface McpServer {
  command: string;
  folder: string;
  concurrency: number;
  timeoutSeconds: number;
  /** The tool that gives the state to be graded. Agents do not see it. */
  stateTool?: string;
}

const STARTING_MS = 60_000;
/** JSON-RPC's codes for a request that the server has read and refuses. */
const REFUSALS = [-32601, -32602];

function parsed(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Each episode gets a server of its own, over standard input and output, with the task's state in AEB_STATE. */
export function mcpEnvironment(server: McpServer, env: NodeJS.ProcessEnv): Environment {
  const queue = new PQueue({ concurrency: server.concurrency });
  const timeout = 1000 * server.timeoutSeconds;

  async function withServer<T>(state: Json, work: (client: Client) => Promise<T>): Promise<T> {
    const [{ Client }, { StdioClientTransport }] = await Promise.all([
      import('@modelcontextprotocol/client'),
      import('@modelcontextprotocol/client/stdio'),
    ]);
    const transport = new StdioClientTransport({
      command: 'sh',
      args: ['-c', `exec ${server.command}`],
      cwd: server.folder,
      env: { ...(withoutOurSecrets(env) as Record<string, string>), AEB_STATE: JSON.stringify(state) },
      stderr: 'pipe',
    });
    let said = '';
    transport.stderr?.on('data', (text) => {
      said = `${said}${text}`.slice(-300);
    });
    const client = new Client({ name: 'aeb', version: VERSION });
    try {
      await client.connect(transport, { timeout: STARTING_MS }).catch((error: unknown) => {
        throw new EnvironmentFailure('tool', `the MCP server did not start: ${said.trim() || messageOf(error)}`);
      });
      return await work(client);
    } finally {
      await client.close();
    }
  }

  async function call(client: Client, made: MadeCall): Promise<Json> {
    try {
      const { content, structuredContent, isError } = await client.callTool(made, { timeout });
      const text = content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
      return isError ? { error: text } : ((structuredContent as Json | undefined) ?? parsed(text));
    } catch (error) {
      if (REFUSALS.includes((error as { code: number }).code)) return { error: messageOf(error) };
      throw new EnvironmentFailure('tool', `the tool ${made.name} failed: ${messageOf(error)}`);
    }
  }

  const sessionOf = (client: Client): Session => ({
    call: (made) => call(client, made),
    state: async () => (server.stateTool ? call(client, { name: server.stateTool, arguments: {} }) : null),
    grade: () => Promise.reject(new EnvironmentFailure('grader', 'an MCP server has no grader')),
  });

  return {
    close: () => {},
    generate: async () => null,
    during: (state, episode) => queue.add(() => withServer(state, (client) => episode(sessionOf(client)))),
    async offer() {
      const { tools } = await withServer(null, (client) => client.listTools(undefined, { timeout }));
      const hasState = tools.some(({ name }) => name === server.stateTool);
      if (server.stateTool && !hasState) throw new Error(`it has no tool ${server.stateTool}, which "stateTool" names`);
      const offered = tools
        .filter(({ name }) => name !== server.stateTool)
        .map(({ name, description = '', inputSchema, annotations }) => ({
          name,
          description,
          parameters: inputSchema,
          readOnly: annotations?.readOnlyHint === true,
        }));
      return { tools: offered, grades: false, generates: false, hasState };
    },
  };
}
