import { suggest } from '../core/config-check.js';
import { UserError } from '../core/errors.js';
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
  if (!domain) throw new UserError(`There is no domain "${name}". ${suggest(name, domainNames())}`);
  return domain;
}
