import { z } from 'zod';
import { readServersFile, SERVER_SETTINGS } from '../../files/named-servers.js';

const WAYS = ['url', 'module', 'command'] as const;
export const TOKEN_LIMITS = ['max_completion_tokens', 'max_tokens'];
const text = z.string().trim().min(1);

const agentSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8080/v1' }).optional(),
  module: text.optional(),
  command: text.optional(),
  model: text.optional(),
  ...SERVER_SETTINGS,
  body: z.record(z.string(), z.unknown()).default({}),
  maxTokens: z.number().int().min(1).optional(),
  trainer: text.optional(),
});

/** One entry of the file that AEB_AGENTS names. Nothing of it is stored, and no error repeats its values. */
export type AgentSettings = z.output<typeof agentSchema>;

function problemOf(settings: AgentSettings): string | undefined {
  if (WAYS.filter((way) => settings[way]).length !== 1) return 'needs exactly one of "url", "module" and "command".';
  if (settings.url && !settings.model) return 'has no "model". Give the name that its server knows the model by.';
  return undefined;
}

/** A limit in the body goes first, and is as fixed as `maxTokens`. */
function withTokenLimit(settings: AgentSettings): AgentSettings {
  const limit = TOKEN_LIMITS.map((name) => settings.body[name]).find((value) => typeof value === 'number');
  return { ...settings, maxTokens: limit ?? settings.maxTokens };
}

export async function readAgentsFile(path: string): Promise<Map<string, AgentSettings>> {
  const agents = await readServersFile(path, {
    variable: 'AEB_AGENTS',
    noun: 'agent',
    schema: agentSchema,
    needs: 'a "url" and a "model", a "module" or a "command"',
    problemOf,
  });
  return new Map([...agents].map(([name, settings]) => [name, withTokenLimit(settings)]));
}
