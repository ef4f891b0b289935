import type { RunConfig } from '../core/config/schema.js';
import { OtherDomain, OtherTask, UserError } from '../core/util/errors.js';
import { domainNames } from '../domains/index.js';
import { tasksFor } from '../tasks/index.js';
import { type GivenConfig, modelConfigOf, tasksByKeys } from './config-file.js';

function inDomain(given: GivenConfig, domain: string): GivenConfig {
  return { domain, task: given.task, inFull: (syntax) => ({ ...given.inFull(syntax), domain }) };
}

function isValid(given: GivenConfig, absentModel?: string): boolean {
  try {
    modelConfigOf(given, absentModel);
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

/** A config is checked before the model is opened, so the default domain meets the keys of the model's own. */
function configOf(given: GivenConfig, absentModel?: string): RunConfig {
  try {
    return modelConfigOf(given, absentModel);
  } catch (error) {
    if (!(error instanceof UserError) || !given.isDefaultDomain) throw error;
    const fitting = domainNames().filter((domain) => isValid(inDomain(given, domain), absentModel));
    if (fitting.length === 0) throw error;
    throw new UserError(
      `The config names no domain, and has settings that the default, ${given.domain}, does not take. ` +
        `Set "domain" to ${fitting.join(' or ')}, or mend this: ${error.message}`,
    );
  }
}

/**
 * Gives `attempt` the config. Where that names no task and the model or the data turn out to be made for another than
 * the domain's usual one, it is given the config of that task, and likewise for the domain. It has to be safe to run again.
 */
export async function withTaskFound<T>(
  given: GivenConfig,
  attempt: (config: RunConfig) => Promise<T>,
  absentModel?: string,
): Promise<T> {
  const config = configOf(given, absentModel);
  try {
    return await attempt(config);
  } catch (error) {
    if (error instanceof OtherDomain && given.isDefaultDomain) {
      return withTaskFound(inDomain(given, error.domain), attempt, absentModel);
    }
    if (!(error instanceof OtherTask) || given.task !== undefined) throw error;
    if (config.task !== undefined && !tasksByKeys(given).includes(error.task)) throw error;
    if (!tasksFor(config.domain).some(({ name }) => name === error.task)) throw error;
    return attempt(modelConfigOf({ ...given, task: error.task }, absentModel));
  }
}
