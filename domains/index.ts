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

export const domainNames = (): string[] => [...DOMAINS.keys()];

export function domainNamed(name: string): Domain {
  const domain = DOMAINS.get(name);
  if (domain) return domain;
  throw new UserError(
    `There is no domain "${name}" for model files and their samples. ${suggest(name, domainNames())}`,
  );
}

/** The domain, with the reader of the task's truths. */
export function domainFor({ domain: name, task = '' }: { domain: string; task?: string }): Domain {
  const domain = domainNamed(name);
  return domain.readers && Object.hasOwn(domain.readers, task) ? { ...domain, read: domain.readers[task] } : domain;
}

/** The config keys and defaults of a domain and of its task. */
export function optionsOf(domain: string, task?: string): ConfigOptions {
  const { options } = domainNamed(domain);
  return mergeOptions(taskOf({ domain, task }).options, options);
}
