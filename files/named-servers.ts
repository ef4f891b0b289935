// A worker's file of named agents or endpoints. It may hold keys, so no error repeats its values.

import { z } from 'zod';
import { suggest } from '../core/config/check.js';
import { LIMITS } from '../core/config/limits.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { readTextFile } from './text.js';
import { parseYaml } from './yaml.js';

const text = z.string().trim().min(1);

/** The settings of anything that is called over HTTP, beside its `url`. */
export const SERVER_SETTINGS = {
  key: text.regex(/^[\x21-\x7e]+$/, 'expected a key without spaces').optional(),
  keyVariable: text.regex(/^[A-Z_][A-Z\d_]*$/, "expected a variable's name, such as OPENAI_API_KEY").optional(),
  headers: z.record(z.string(), z.string()).default({}),
  concurrency: z.number().int().min(1).max(256).default(4),
  requestsPerMinute: z.number().positive().optional(),
  timeoutSeconds: z.number().positive().max(86_400).default(120),
  retries: z.number().int().min(0).max(20).default(4),
};

interface Access {
  url?: string;
  key?: string;
  keyVariable?: string;
}

const KEY_FIX = 'Check its "key" or "keyVariable"';
/** What to do about a status by which any server refuses access. */
export const ACCESS_FIXES: Record<number, string> = {
  401: KEY_FIX,
  402: "Top up the account's credit, or change its key",
  403: KEY_FIX,
};

export interface ServersFile<Settings extends object> {
  /** The setting that names the file. */
  variable: string;
  /** What an entry is, such as "agent". */
  noun: string;
  schema: z.ZodType<Settings> & { shape: object };
  /** The least that an entry needs, for one that is empty. */
  needs: string;
  /** What is wrong with settings that fit the schema, to follow the entry's name. */
  problemOf(settings: Settings): string | undefined;
}

function schemaProblem(issue: z.core.$ZodIssue, known: string[], needs: string): string {
  if (issue.code === 'unrecognized_keys' && issue.path.length === 0) {
    const [key] = issue.keys;
    const fix = /^api_?key$/i.test(key)
      ? 'Did you mean "key" or "keyVariable"?'
      : /url|endpoint/i.test(key)
        ? 'Did you mean "url"?'
        : suggest(key, known);
    return `has an unknown key "${key.slice(0, 20)}". ${fix}`;
  }
  if (issue.path.length === 0) return `has no settings. Give it ${needs}.`;
  return `has a bad "${issue.path.join('.')}": ${issue.message}.`;
}

function accessProblem({ url, key, keyVariable }: Access): string | undefined {
  if (url && new URL(url).username) return 'has a login in its "url". Put it in "key" or "headers".';
  if (key && keyVariable) return 'has both "key" and "keyVariable". Keep one.';
  if (key?.startsWith('$'))
    return `has a variable as its "key". Give the variable's name as "keyVariable", without "$".`;
  return undefined;
}

export async function readServersFile<Settings extends object>(
  path: string,
  { variable, noun, schema, needs, problemOf }: ServersFile<Settings>,
): Promise<Map<string, Settings>> {
  const source = await readTextFile(path, LIMITS.configBytes).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(`${variable}: ${error.message}`) : error;
  });
  let tree: unknown;
  try {
    tree = parseYaml(path, source);
  } catch (error) {
    // The parser's own message quotes the line, which may hold a key.
    const line = /at line (\d+)/.exec(messageOf(error))?.[1];
    throw new UserError(`${path} (${variable}) is not valid YAML${line ? ` at line ${line}` : ''}. Correct it there.`);
  }
  if (typeof tree !== 'object' || tree === null || Array.isArray(tree))
    throw new UserError(`${path} (${variable}) lists no ${noun}s. Write each as "NAME:" with its settings below it.`);
  const checked = (name: string, entry: unknown): Settings => {
    const { data, error } = schema.safeParse(entry);
    const problem = error
      ? schemaProblem(error.issues[0], Object.keys(schema.shape), needs)
      : (problemOf(data) ?? accessProblem(data));
    if (error || problem) throw new UserError(`In ${path}, the ${noun} "${name}" ${problem}`);
    return data;
  };
  return new Map(Object.entries(tree).map(([name, entry]) => [name, checked(name, entry)]));
}

export function keyOf(
  { key, keyVariable }: Access,
  noun: string,
  name: string,
  env: NodeJS.ProcessEnv,
): string | undefined {
  const found = keyVariable ? env[keyVariable]?.trim() : key;
  if (found || !keyVariable) return found;
  throw new UserError(
    `The ${noun} "${name}" takes its key from ${keyVariable}, which is not set where the ${noun} is called. Export it; a local worker that is running gets it after "aeb down".`,
  );
}
