import { suggest } from '../core/config/check.js';
import { UserError } from '../core/util/errors.js';
import { classification } from './classification/index.js';
import { detection } from './detection/index.js';
import { multiLabel } from './multi-label/index.js';
import { ranking } from './ranking/index.js';
import { regression } from './regression/index.js';
import { segmentation } from './segmentation/index.js';
import type { Task } from './task.js';

/** A domain's default is the first task that accepts it. Stored runs rely on that, so add new ones at the end. */
export const TASKS: Task[] = [classification, ranking, detection, segmentation, regression, multiLabel];

export const tasksFor = (domain: string): Task[] => TASKS.filter((each) => each.accepts(domain));

const settled = new WeakMap<object, Task>();

/** The task of a config, a target or a collection, with the `settings` of a target. */
export function taskOf({ domain, task: name, settings }: { domain: string; task?: string; settings?: unknown }): Task {
  const task = TASKS.find((each) => each.accepts(domain) && (name === undefined || each.name === name));
  if (!task) {
    const names = tasksFor(domain).map((each) => each.name);
    throw new UserError(`The domain "${domain}" has no task "${name}". ${suggest(String(name), names)}`);
  }
  if (!task.settings || typeof settings !== 'object' || settings === null) return task;
  const own = settled.get(settings) ?? task.settings.apply(settings);
  settled.set(settings, own);
  return own;
}
