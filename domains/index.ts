import { AGENT_CONFIG } from '../agents/config.js';
import { suggest } from '../core/config/check.js';
import { type ConfigOptions, mergeOptions } from '../core/config/schema.js';
import { UserError } from '../core/util/errors.js';
import { taskOf } from '../tasks/index.js';
import type { Domain } from './domain.js';
import { graphDomain } from './graph/index.js';
import { imageDomain } from './image/index.js';
import { retrievalDomain } from './retrieval/index.js';
import { tableDomain } from './table/index.js';
import { textDomain } from './text/index.js';

const DOMAINS = new Map<string, Domain>([
  ['image', imageDomain],
  ['text', textDomain],
  ['table', tableDomain],
  ['graph', graphDomain],
  ['retrieval', retrievalDomain],
]);

/** The domains whose recipes generate tasks. Those of the others change samples. */
const TASK_DOMAINS = new Map<string, ConfigOptions>([['agent', { own: AGENT_CONFIG }]]);

export const domainNames = (): string[] => [...DOMAINS.keys(), ...TASK_DOMAINS.keys()];

export const makesTasks = (name: string): boolean => TASK_DOMAINS.has(name);

export function domainNamed(name: string): Domain {
  const domain = DOMAINS.get(name);
  if (domain) return domain;
  throw new UserError(
    makesTasks(name)
      ? `This is for model files and their samples, and the domain "${name}" has neither. docs/agents.md says what it can do.`
      : `There is no domain "${name}". ${suggest(name, domainNames())}`,
  );
}

/** The config keys and defaults of a domain and of its task. */
export function optionsOf(domain: string, task?: string): ConfigOptions {
  const own = TASK_DOMAINS.get(domain);
  if (own) return own;
  const { options } = domainNamed(domain);
  return mergeOptions(taskOf({ domain, task }).options, options);
}
