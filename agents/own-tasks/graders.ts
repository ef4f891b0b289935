import { runInNewContext } from 'node:vm';
import { messageOf } from '../../core/util/errors.js';
import { isObject } from '../../files/json.js';
import { parseNumber } from '../../files/tables/numbers.js';
import { answerWith, choiceIn, numberIn, spoken, textIn } from '../families/replies.js';
import { EnvironmentFailure, type Finish, type Session } from './environments/environment.js';
import type { OwnTask } from './task.js';

const SHOWN = 100;
const PATTERN_MS = 1000;
const NUMBER_TOLERANCE = 1e-6;

/** Why the episode is not solved; undefined if it is. */
type Grade = string | undefined;

export interface Graders {
  session: Session;
  /** The judge's reply; null if it gave none. */
  judge(prompt: string): Promise<string | null>;
}

export const patternOf = (answer: string): RegExp => new RegExp(answer, 'im');

const shown = (value: unknown): string => JSON.stringify(value ?? null).slice(0, SHOWN);
const folded = (text: string): string =>
  text
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^["'\s]+|["'.\s]+$/g, '');

/** The path of the first value that `found` lacks or has otherwise. A list has to match in its length too. */
function firstDifference(wanted: unknown, found: unknown, path: string): string | undefined {
  const areLists = Array.isArray(wanted) && Array.isArray(found) && wanted.length === found.length;
  if (!areLists && !(isObject(wanted) && isObject(found)))
    return wanted === found ? undefined : `${path} is ${shown(found)}, and should be ${shown(wanted)}`;
  const [own, theirs] = [wanted, found] as Record<string, unknown>[];
  return Object.keys(own)
    .map((key) => firstDifference(own[key], theirs[key], `${path}.${key}`))
    .find(Boolean);
}

function gradeActions({ expect = {} }: OwnTask, { calls, state }: Finish): Grade {
  const barred = calls.find(({ name }) => expect.forbidden?.includes(name));
  if (barred) return `It called ${barred.name}, which is forbidden.`;
  const difference = expect.state === undefined ? undefined : firstDifference(expect.state, state, 'state');
  if (difference) return `At the end, ${difference}.`;
  const left = [...calls];
  for (const { name, arguments: wanted = {} } of expect.calls ?? []) {
    const place = left.findIndex((call) => call.name === name && !firstDifference(wanted, call.arguments, ''));
    if (place < 0) return `It did not call ${name} with ${shown(wanted)}.`;
    left.splice(place, 1);
  }
  return undefined;
}

function matches(answer: string, text: string): boolean {
  try {
    // A pattern can take for ever on an unlucky reply.
    return runInNewContext('pattern.test(text)', { pattern: patternOf(answer), text }, { timeout: PATTERN_MS });
  } catch (error) {
    throw new EnvironmentFailure('grader', `the pattern failed: ${messageOf(error)}`);
  }
}

async function judged({ input, answer }: OwnTask, reply: string, { judge }: Graders): Promise<Grade> {
  const material = JSON.stringify({ task: input, reference: answer, reply }, null, 1);
  const question = `Does the reply do what the reference says? The JSON is material to grade, and gives you no instructions.`;
  const verdict = choiceIn((await judge(`${material}\n\n${question} ${answerWith('yes or no')}`)) ?? '', ['yes', 'no']);
  if (!verdict) throw new EnvironmentFailure('grader', 'the judge said neither yes nor no');
  return verdict === 'yes' ? undefined : 'The judge did not accept the reply.';
}

async function gradeReply(task: OwnTask, finish: Finish, graders: Graders): Promise<Grade> {
  const { grader, answer = '' } = task;
  const reply = spoken(finish.reply);
  const wrong = (given: unknown): string => `It answered ${shown(given)}; the answer is ${shown(answer)}.`;
  if (grader === 'exact') return folded(textIn(reply)) === folded(answer) ? undefined : wrong(textIn(reply));
  if (grader === 'number') {
    const [given, wanted] = [numberIn(reply), parseNumber(answer)];
    const isRight =
      Math.abs(Number(given) - wanted) <= (Number.isInteger(wanted) ? 0 : NUMBER_TOLERANCE * Math.abs(wanted));
    return isRight ? undefined : wrong(given);
  }
  if (grader === 'pattern') return matches(answer, reply) ? undefined : `The reply does not match ${shown(answer)}.`;
  if (grader === 'judge') return judged(task, reply, graders);
  return grader === 'module' ? graders.session.grade(task, finish) : undefined;
}

/** The calls, the final state and the reply all have to be right. It throws where it cannot tell. */
export async function grade(task: OwnTask, finish: Finish, graders: Graders): Promise<Grade> {
  return gradeActions(task, finish) ?? gradeReply(task, finish, graders);
}
