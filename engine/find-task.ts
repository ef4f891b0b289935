import type { RunConfig } from '../core/config/schema.js';
import { OtherDomain, OtherTask } from '../core/util/errors.js';
import { tasksFor } from '../tasks/index.js';
import { type GivenConfig, modelConfigOf, tasksByKeys } from './config-file.js';

/**
 * Gives `attempt` the config. Where that names no task and the model or the data turn out to be made for another than
 * the domain's usual one, it is given the config of that task, and likewise for the domain. It has to be safe to run again.
 */
export async function withTaskFound<T>(
  given: GivenConfig,
  attempt: (config: RunConfig) => Promise<T>,
  absentModel?: string,
): Promise<T> {
  const config = modelConfigOf(given, absentModel);
  try {
    return await attempt(config);
  } catch (error) {
    if (error instanceof OtherDomain && given.isDefaultDomain) {
      const { domain } = error;
      const inFull: GivenConfig['inFull'] = (syntax) => ({ ...given.inFull(syntax), domain });
      return withTaskFound({ domain, task: given.task, inFull }, attempt, absentModel);
    }
    if (!(error instanceof OtherTask) || given.task !== undefined) throw error;
    if (config.task !== undefined && !tasksByKeys(given).includes(error.task)) throw error;
    if (!tasksFor(config.domain).some(({ name }) => name === error.task)) throw error;
    return attempt(modelConfigOf({ ...given, task: error.task }, absentModel));
  }
}
