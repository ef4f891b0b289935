import type { OperatorSpec, Step } from '../../../core/recipes/operator.js';
import { UserError } from '../../../core/util/errors.js';
import { asSentence } from '../../../core/util/format.js';
import { Random } from '../../../core/util/random.js';
import type { Task } from '../../families/family.js';
import { answerWith } from '../../families/replies.js';
import type { Tool } from '../environments/environment.js';
import { type ChangedTask, OWN_FAMILY, type OwnTask } from '../task.js';
import type { Change } from './change.js';
import { withNewValues } from './new-values.js';
import { PROMPT_CHANGES } from './prompt.js';
import { TOOL_CHANGES } from './tools.js';

export const REWORD: Change = {
  name: 'reword',
  family: 'wording',
  parameters: [],
  describe: () => 'say it in other words',
};
export const NEW_VALUES: Change = {
  name: 'new-values',
  family: 'values',
  parameters: [],
  describe: () => 'draw new values',
};

export const CHANGES: Change[] = [NEW_VALUES, REWORD, ...PROMPT_CHANGES, ...TOOL_CHANGES];

/** The changes that can do something to these tasks, as the evolver sees them. */
export function operatorsFor(tasks: OwnTask[], tools: Tool[], hasWriter: boolean): OperatorSpec[] {
  const kinds = tools.map(({ readOnly }) => (readOnly ? 0 : 1));
  const applies = (change: Change): boolean => {
    if (change === NEW_VALUES) return tasks.some(({ template }) => template);
    if (change === REWORD) return hasWriter;
    return !TOOL_CHANGES.includes(change) || (change.family === 'tool-results' ? kinds.includes(0) : tools.length > 0);
  };
  return CHANGES.filter(applies).map(({ name, family, parameters }) => ({
    name,
    family,
    resembles: [],
    ungated: true,
    parameters: parameters.map((each) =>
      each.name === 'tool' ? { ...each, min: Math.min(...kinds), max: Math.max(...kinds) } : each,
    ),
  }));
}

/** The order of a recipe's steps makes no difference, so that equal episodes are played once. */
export function inOrder(steps: Step[]): Step[] {
  const placeOf = ({ operator }: Step): number => {
    const place = CHANGES.findIndex(({ name }) => name === operator);
    if (place >= 0) return place;
    throw new UserError(`This aeb has no change "${operator}" for a task. Use the version that made it.`);
  };
  return steps.toSorted((a, b) => placeOf(a) - placeOf(b));
}

export function describeChanges(steps: Step[]): string {
  const clauses = inOrder(steps).flatMap(
    ({ operator, parameters }) => CHANGES.find(({ name }) => name === operator)?.describe(parameters) ?? [],
  );
  return asSentence(clauses) || 'No change';
}

/** The task as it is graded, and the prompt that the agent gets. */
export type OwnView = { task: OwnTask; prompt: string };

/** A text says why there is no such task. */
export async function makeOwnTask(
  { task: given, steps, reworded }: ChangedTask,
  seed: number,
): Promise<Task<OwnView> | string> {
  const isRedrawn = given.template && steps.some(({ operator }) => operator === NEW_VALUES.name);
  const task = isRedrawn ? await withNewValues(given, seed) : given;
  if (typeof task === 'string') return task;
  const input = inOrder(steps).reduce(
    (text, { operator, parameters }) => {
      const change = PROMPT_CHANGES.find(({ name }) => name === operator);
      return change ? change.apply(text, parameters, new Random(seed, operator)) : text;
    },
    (!isRedrawn && reworded) || task.input,
  );
  const format = { exact: answerWith('your answer'), number: answerWith('a number') }[String(task.grader)];
  const prompt = format ? `${input}\n\n${format}` : input;
  return { family: OWN_FAMILY, seed, parameters: {}, view: { task, prompt }, truth: null, chance: 0, text: input };
}
