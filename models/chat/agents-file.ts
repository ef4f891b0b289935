import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { suggest } from '../../core/config/check.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { keyOf } from '../../files/named-servers.js';
import { redactorOf } from '../../system/http/secrets.js';
import { Caller } from './caller.js';
import type { Chat } from './chat.js';
import { commandChat } from './command.js';
import { endpointChat } from './endpoint.js';
import { moduleChat } from './module.js';
import { type AgentSettings, readAgentsFile } from './settings.js';

/** A process's callers outlive its activities, so that an agent's limits hold across all its runs. */
const callers = new Map<string, { version: string; caller: Caller }>();

export function closeCallers(): void {
  for (const { caller } of callers.values()) caller.close();
  callers.clear();
}

/** The agents of the file that AEB_AGENTS names, as it is now. */
export class AgentsFile {
  readonly folder: string;
  private readonly opened = new Map<string, Promise<Caller>>();

  private constructor(
    private readonly path: string | undefined,
    private readonly agents: Map<string, AgentSettings>,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.folder = dirname(path ?? '.');
  }

  static async read(path: string | undefined, env = process.env): Promise<AgentsFile> {
    return new AgentsFile(path, path ? await readAgentsFile(path) : new Map(), env);
  }

  settingsOf(name: string): AgentSettings {
    const settings = this.agents.get(name);
    if (settings) return settings;
    throw new UserError(
      this.path
        ? `${this.path} (AEB_AGENTS) has no agent "${name}". ${suggest(name, [...this.agents.keys()])}`
        : `There is no agent "${name}", since AEB_AGENTS is not set. Set it to a YAML file that says how to reach each agent (docs/reference/agents.md), or try scripted:oracle.`,
    );
  }

  caller(name: string): Promise<Caller> {
    const caller = this.opened.get(name) ?? this.open(name);
    this.opened.set(name, caller);
    return caller;
  }

  private async open(name: string): Promise<Caller> {
    const settings = this.settingsOf(name);
    const key = keyOf(settings, 'agent', name, this.env);
    const module = settings.module && resolve(this.folder, settings.module);
    const file = module ? statSync(module, { throwIfNoEntry: false }) : undefined;
    if (module && !file?.isFile())
      throw new UserError(`The module ${module} of the agent "${name}" is no file. Correct it in ${this.path}.`);
    const version = hashOf([settings, key, file?.mtimeMs]);
    const place = `${this.path}#${name}`;
    const earlier = callers.get(place);
    if (earlier?.version === version) return earlier.caller;
    const caller = new Caller(name, this.chatOf(settings, key), settings, redactorOf(settings, key, this.env));
    callers.set(place, { version, caller });
    earlier?.caller.close();
    return caller;
  }

  private chatOf(settings: AgentSettings, key: string | undefined): Chat {
    const { url, module, command = '', concurrency } = settings;
    if (url) return endpointChat(url, key, settings);
    return module
      ? moduleChat(resolve(this.folder, module), concurrency, this.env)
      : commandChat(command, this.folder, this.env);
  }
}
