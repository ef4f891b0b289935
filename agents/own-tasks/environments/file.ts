import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { suggest } from '../../../core/config/check.js';
import { messageOf, UserError } from '../../../core/util/errors.js';
import { hashOf } from '../../../core/util/hash.js';
import { readServersFile } from '../../../files/named-servers.js';
import type { Environment, Offer } from './environment.js';
import { mcpEnvironment } from './mcp.js';
import { builtInEnvironment, moduleEnvironment } from './module.js';
import { orders } from './orders.js';

const BUILT_IN = new Map([['orders', orders]]);
const text = z.string().trim().min(1);

const settingsSchema = z.strictObject({
  module: text.optional(),
  mcp: text.optional(),
  stateTool: text.optional(),
  concurrency: z.number().int().min(1).max(64).default(2),
  timeoutSeconds: z.number().positive().max(3600).default(30),
});
type Settings = z.output<typeof settingsSchema>;

export type OpenEnvironment = Omit<Environment, 'offer'> & Offer;

/** A process's environments outlive its activities, so that a module is loaded once. */
const opened = new Map<string, { version: string; environment: Environment; offer: Promise<Offer> }>();

export function closeEnvironments(): void {
  for (const { environment } of opened.values()) environment.close();
  opened.clear();
}

function problemOf({ module, mcp, stateTool }: Settings): string | undefined {
  if (Boolean(module) === Boolean(mcp)) return 'needs exactly one of "module" and "mcp".';
  if (/^https?:/.test(mcp ?? ''))
    return 'has an address as its "mcp". Each episode needs a server of its own: give the command that starts one.';
  return stateTool && !mcp ? 'has a "stateTool", which is for an MCP server. Take it out.' : undefined;
}

/** The environments of the file that AEB_ENVIRONMENTS names, as it is now, and the built-in ones. */
export class EnvironmentsFile {
  private readonly own = new Map<string, Promise<OpenEnvironment>>();

  constructor(
    private readonly path: string | undefined,
    private readonly env = process.env,
  ) {}

  /** Throws a `UserError` unless it is listed. Null for a built-in one. */
  async settingsOf(name: string): Promise<Settings | null> {
    const file = { variable: 'AEB_ENVIRONMENTS', noun: 'environment', needs: 'a "module" or an "mcp"' };
    const listed = this.path
      ? await readServersFile(this.path, { ...file, schema: settingsSchema, problemOf })
      : undefined;
    const settings = listed?.get(name);
    if (settings || BUILT_IN.has(name)) return settings ?? null;
    const known = [...(listed?.keys() ?? []), ...BUILT_IN.keys()];
    const where = this.path
      ? `${this.path} (AEB_ENVIRONMENTS) does not list it`
      : 'AEB_ENVIRONMENTS names no file that lists yours (docs/reference/own-tasks.md)';
    throw new UserError(`There is no environment "${name}": ${where}. ${suggest(name, known)}`);
  }

  open(name: string): Promise<OpenEnvironment> {
    const environment = this.own.get(name) ?? this.load(name);
    this.own.set(name, environment);
    return environment;
  }

  private async load(name: string): Promise<OpenEnvironment> {
    const settings = await this.settingsOf(name);
    const folder = dirname(this.path ?? '.');
    const module = settings?.module && resolve(folder, settings.module);
    const version = hashOf([settings, module && statSync(module, { throwIfNoEntry: false })?.mtimeMs]);
    const place = `${this.path}#${name}`;
    let entry = opened.get(place);
    if (entry?.version !== version) {
      entry?.environment.close();
      const environment = !settings
        ? builtInEnvironment(BUILT_IN.get(name) ?? {})
        : module
          ? moduleEnvironment(module, settings, this.env)
          : mcpEnvironment({ ...settings, command: settings.mcp ?? '', folder }, this.env);
      entry = { version, environment, offer: environment.offer() };
      opened.set(place, entry);
    }
    const { environment, offer } = entry;
    try {
      return { ...environment, ...(await offer) };
    } catch (error) {
      opened.delete(place);
      environment.close();
      throw new UserError(
        `The environment "${name}" does not load: ${messageOf(error)}. Correct it, or its entry in ${this.path}.`,
      );
    }
  }
}
