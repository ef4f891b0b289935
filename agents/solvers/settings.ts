import { z } from 'zod';
import { suggest } from '../../core/config/check.js';
import { LIMITS } from '../../core/config/limits.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { readTextFile } from '../../files/text.js';
import { parseYaml } from '../../files/yaml.js';

const WAYS = ['url', 'module', 'command'] as const;
export const TOKEN_LIMITS = ['max_completion_tokens', 'max_tokens'];
const text = z.string().trim().min(1);

const agentSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:8080/v1' }).optional(),
  module: text.optional(),
  command: text.optional(),
  model: text.optional(),
  key: text.regex(/^[\x21-\x7e]+$/, 'expected a key without spaces').optional(),
  keyVariable: text.regex(/^[A-Z_][A-Z\d_]*$/, "expected a variable's name, such as OPENAI_API_KEY").optional(),
  headers: z.record(z.string(), z.string()).default({}),
  body: z.record(z.string(), z.unknown()).default({}),
  concurrency: z.number().int().min(1).max(256).default(4),
  requestsPerMinute: z.number().positive().optional(),
  timeoutSeconds: z.number().positive().max(86_400).default(120),
  retries: z.number().int().min(0).max(20).default(4),
  maxTokens: z.number().int().min(1).optional(),
  trainer: text.optional(),
});

/** One entry of the file that AEB_AGENTS names. Nothing of it is stored, and no error repeats its values. */
export type AgentSettings = z.output<typeof agentSchema>;

function problemOf(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const [key] = issue.keys;
    const fix = /^api_?key$/i.test(key)
      ? 'Did you mean "key" or "keyVariable"?'
      : /url|endpoint/i.test(key)
        ? 'Did you mean "url"?'
        : suggest(key, Object.keys(agentSchema.shape));
    return `has an unknown key "${key.slice(0, 20)}". ${fix}`;
  }
  if (issue.path.length === 0) return 'has no settings. Give it a "url" and a "model", a "module" or a "command".';
  return `has a bad "${issue.path.join('.')}": ${issue.message}.`;
}

function checked(entry: unknown, where: string): AgentSettings {
  const { data, error } = agentSchema.safeParse(entry);
  if (!data) throw new UserError(`${where} ${problemOf(error.issues[0])}`);
  if (WAYS.filter((way) => data[way]).length !== 1)
    throw new UserError(`${where} needs exactly one of "url", "module" and "command".`);
  if (data.url && !data.model)
    throw new UserError(`${where} has no "model". Give the name that its server knows the model by.`);
  if (data.url && new URL(data.url).username)
    throw new UserError(`${where} has a login in its "url". Put it in "key" or "headers".`);
  if (data.key && data.keyVariable) throw new UserError(`${where} has both "key" and "keyVariable". Keep one.`);
  if (data.key?.startsWith('$'))
    throw new UserError(
      `${where} has a variable as its "key". Give the variable's name as "keyVariable", without "$".`,
    );
  // A limit in the body goes first, and is as fixed as `maxTokens`.
  const limit = TOKEN_LIMITS.map((name) => data.body[name]).find((value) => typeof value === 'number');
  return { ...data, maxTokens: limit ?? data.maxTokens };
}

export async function readAgentsFile(path: string): Promise<Map<string, AgentSettings>> {
  const source = await readTextFile(path, LIMITS.configBytes).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(`AEB_AGENTS: ${error.message}`) : error;
  });
  let tree: unknown;
  try {
    tree = parseYaml(path, source);
  } catch (error) {
    // The parser's own message quotes the line, which may hold a key.
    const line = /at line (\d+)/.exec(messageOf(error))?.[1];
    throw new UserError(`${path} (AEB_AGENTS) is not valid YAML${line ? ` at line ${line}` : ''}. Correct it there.`);
  }
  if (typeof tree !== 'object' || tree === null || Array.isArray(tree))
    throw new UserError(`${path} (AEB_AGENTS) lists no agents. Write each as "NAME:" with its settings below it.`);
  return new Map(
    Object.entries(tree).map(([name, entry]) => [name, checked(entry, `In ${path}, the agent "${name}"`)]),
  );
}
