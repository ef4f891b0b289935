import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { configSchema, type DomainOptions, type RunConfig } from './config.js';
import { UserError } from './errors.js';

/** "Did you mean ...?" where a known word is close, else the list of known words. */
export function suggest(word: string, known: string[]): string {
  const nearest = closest(word, known);
  const isClose = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  return isClose ? `Did you mean "${nearest}"?` : `Choose from: ${known.join(', ')}.`;
}

function keysAt(schema: z.ZodType, path: PropertyKey[]): string[] {
  let node = z.toJSONSchema(schema, { unrepresentable: 'any' }) as z.core.JSONSchema.JSONSchema;
  for (const part of path) {
    node = (typeof part === 'number' ? node.items : node.properties?.[String(part)]) as z.core.JSONSchema.JSONSchema;
  }
  return Object.keys(node.properties ?? {});
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType): string {
  const where = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(schema, issue.path);
    return issue.keys.map((key) => `Unknown key "${where ? `${where}.` : ''}${key}". ${suggest(key, known)}`).join(' ');
  }
  if (issue.input !== undefined) return `${where} is ${JSON.stringify(issue.input).slice(0, 60)}: ${issue.message}.`;
  if (where === 'models') return 'No model is given: pass --model FILE, or list one under "models".';
  if (where === 'data' || where === 'data.test') return 'No data is given: pass --data PATH, or set "data.test".';
  return `${where} is missing.`;
}

export function parseConfig(raw: unknown, options: DomainOptions): RunConfig {
  const schema = configSchema(options);
  const parsed = schema.safeParse(raw, { reportInput: true });
  if (!parsed.success) {
    const problems = parsed.error.issues.map((issue) => explain(issue, schema));
    throw new UserError(`The config is not valid. ${problems.slice(0, 10).join(' ')}`);
  }
  const config = parsed.data;
  if (!config.harden) return config;
  if (config.data.train.length === 0) {
    throw new UserError('"harden" needs samples to train on: set "data.train" to files apart from "data.test".');
  }
  // A hardened model always comes with its evidence.
  return config.evaluation ? config : schema.parse({ ...config, evaluation: {} });
}
