import { searchDefaults } from '../../core/config/schema.js';
import type { OperatorSpec, Step } from '../../core/recipes/operator.js';
import { withoutExcluded } from '../../core/recipes/recipe.js';
import { isHeldOut, sampleKey } from '../../core/samples/target.js';
import type { SearchSpace } from '../../core/search/space.js';
import { range, ranked, uniqueBy } from '../../core/util/arrays.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { deriveSeed } from '../../core/util/random.js';
import { isObject } from '../../files/json.js';
import type { OwnConfig } from '../config.js';
import type { EpisodeRunner } from '../episodes/runner.js';
import { numbersOf, spoken } from '../families/replies.js';
import type { TaskSpec } from '../families/task-space.js';
import { helperOf } from '../solvers/solver.js';
import { CHANGES, inOrder, operatorsFor, REWORD } from './changes/index.js';
import type { OpenEnvironment } from './environments/file.js';
import { checkedTask } from './read.js';
import { OWN_FAMILY, type OwnTask } from './task.js';

const REWORDING =
  'Rewrite the text below in other words. Keep every fact, name and number, and what it asks for. Do not answer it. Reply with the rewritten text alone.';

/** The tasks that a run plays, and the changes that it may make to them. */
export interface OwnTasks {
  tasks: OwnTask[];
  operators: OperatorSpec[];
}

/** It follows from what the task asks, so a task keeps its split as the file grows. */
const keyOf = ({ input, system, state }: OwnTask): number => sampleKey(hashOf([input, system, state]));

export const isHeldOutTask = (task: OwnTask): boolean => isHeldOut(keyOf(task), 0);

async function generated(
  { tasks: settings, seed }: OwnConfig,
  environment: OpenEnvironment | null,
): Promise<OwnTask[]> {
  const name = `The environment "${settings.environment}"`;
  if (!environment?.generates) throw new UserError(`${name} generates no tasks. Give a file of them with --data.`);
  const tasks = range(settings.survey, 1).map(async (place) => {
    const made = await environment.generate(deriveSeed(seed, place)).catch((error: unknown) => {
      throw new UserError(`${name} fails to generate a task: ${messageOf(error)}. Correct its "generate".`);
    });
    return checkedTask(isObject(made) ? made : {}, `${name} generates a task that`, `task ${place}`, settings);
  });
  return uniqueBy(await Promise.all(tasks), keyOf);
}

function checkFit(tasks: OwnTask[], { tools, grades, hasState }: OpenEnvironment, name?: string): void {
  for (const { id, grader, expect = {} } of tasks) {
    const named = [...(expect.calls ?? []).map((call) => call.name), ...(expect.forbidden ?? [])];
    const unknown = named.find((each) => !tools.some((tool) => tool.name === each));
    const lacking =
      (grader === 'module' && !grades && 'exports no "grade"') ||
      (expect.state !== undefined && !hasState && 'has no "stateTool"') ||
      (unknown && `has no tool "${unknown}"`);
    if (lacking)
      throw new UserError(`The environment "${name}" ${lacking}, which the task "${id}" needs. Correct one of them.`);
  }
}

/** Draws up to `tasks.survey` of the file's tasks, or has the environment generate them. */
export async function ownTasksOf(
  config: OwnConfig,
  listed: OwnTask[] | null,
  runner: EpisodeRunner,
): Promise<OwnTasks> {
  const { tasks: settings, search, seed } = config;
  const environment = settings.environment ? await runner.parts.environments.open(settings.environment) : null;
  const all = listed ?? (await generated(config, environment));
  if (environment) checkFit(all, environment, settings.environment);
  const tasks = ranked(all, (task) => deriveSeed('order', seed, keyOf(task))).slice(0, settings.survey);
  const heldOut = tasks.filter(isHeldOutTask).length;
  if (heldOut === 0 || heldOut === tasks.length) {
    throw new UserError(
      `The ${tasks.length} different tasks leave none to ${heldOut ? 'search on' : 'hold out'}. Give a few dozen at least.`,
    );
  }
  const usable = operatorsFor(tasks, environment?.tools ?? [], search.writer !== undefined);
  const known = CHANGES.flatMap(({ name, family }) => [name, family]);
  return { tasks, operators: withoutExcluded(usable, search.exclude, known) };
}

/** The writer's words, if they have the task's numbers and about its length. */
async function rewordingOf({ input }: OwnTask, writer: string, runner: EpisodeRunner): Promise<string | undefined> {
  const answer = await runner.ask(helperOf(writer, 'writer'), 'reword', `${REWORDING}\n\n${input}`, 200 + input.length);
  const text = spoken(answer.text).trim();
  const numbers = (each: string): string => String(numbersOf(each).sort());
  const isWhole = text.length >= 0.6 * input.length && text.length <= 2 * input.length;
  return !answer.problem && isWhole && numbers(text) === numbers(input) ? text : undefined;
}

/** These tasks under these changes. `trial` counts the repeats of an episode. */
export function specsUnder(
  { tasks: { environment, judge, maxTurns }, search, seed }: OwnConfig,
  runner: EpisodeRunner,
  tasks: OwnTask[],
  steps: Step[],
  trial = 0,
): Promise<TaskSpec[]> {
  const writer = steps.some(({ operator }) => operator === REWORD.name) && search.writer;
  const specs = tasks.map(async (task): Promise<TaskSpec> => {
    const reworded = writer ? await rewordingOf(task, writer, runner) : undefined;
    const own = { task, steps: inOrder(steps), reworded, environment, judge, maxTurns, trial: trial || undefined };
    return { family: OWN_FAMILY, parameters: {}, seed: deriveSeed(seed, keyOf(task)), own };
  });
  return Promise.all(specs);
}

/** `samples` is how many search tasks some agent solves unchanged. */
export function ownSpace({ search, seed, models }: OwnConfig, operators: OperatorSpec[], samples: number): SearchSpace {
  const { objective: _objective, challenger: _challenger, writer: _writer, ...own } = search;
  const switches = { repair: false, phylogeny: false, surrogate: false, gate: 'none' as const, minFidelity: 0 };
  // With no task to flip, a search has nothing to do.
  const generations = samples === 0 ? 0 : own.generations;
  return {
    settings: { ...searchDefaults(), ...own, ...switches, generations },
    seed: deriveSeed(seed, 'round', 1),
    operators,
    labels: [],
    targets: models.length,
    samples,
    isFlat: true,
  };
}
