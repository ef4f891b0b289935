import { suggest } from '../core/config/check.js';
import { UserError } from '../core/util/errors.js';
import { classification } from './classification/index.js';
import { ranking } from './ranking/index.js';
import type { Task } from './task.js';

/** A domain's default is the first task that accepts it. Stored runs rely on that, so add new ones at the end. */
export const TASKS: Task[] = [classification, ranking];

/** The task of a config, a target or a collection. */
export function taskOf({ domain, task: name }: { domain: string; task?: string }): Task {
  const task = TASKS.find((each) => each.accepts(domain) && (name === undefined || each.name === name));
  if (task) return task;
  const names = TASKS.filter((each) => each.accepts(domain)).map((each) => each.name);
  throw new UserError(`The domain "${domain}" has no task "${name}". ${suggest(String(name), names)}`);
}
