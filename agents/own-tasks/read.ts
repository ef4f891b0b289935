import { suggest } from '../../core/config/check.js';
import { uniqueBy } from '../../core/util/arrays.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { type Fields, readJsonLines } from '../../files/json.js';
import { parseNumber } from '../../files/tables/numbers.js';
import { quote } from '../../files/wording.js';
import { withNewValues } from './changes/new-values.js';
import { patternOf } from './graders.js';
import { GRADERS, type OwnTask, ownTaskSchema } from './task.js';

export const MAX_TASKS = 20_000;
const MAX_BYTES = 200e6;
const MAX_TASK_CHARACTERS = 200_000;
const INPUT_KEYS = ['input', 'question', 'prompt', 'problem'];
const ANSWER_KEYS = ['answer', 'target', 'expected', 'output'];

export interface TaskDefaults {
  grader?: OwnTask['grader'];
  judge?: string;
  environment?: string;
}

function problemOf(
  { grader, answer, expect, template, values, solver }: OwnTask,
  defaults: TaskDefaults,
): string | null {
  const isExpected = Object.keys(expect ?? {}).length > 0;
  if (!grader && !isExpected)
    return `has nothing to grade. Give it an "answer" (or ${ANSWER_KEYS.slice(1).join(', ')}), or "expect"`;
  if (grader && grader !== 'module' && !answer?.trim()) return `has no "answer" for the grader ${grader}. Give it one`;
  if (grader === 'number' && Number.isNaN(parseNumber(answer ?? '')))
    return `has the answer ${quote(answer ?? '')}, which is no number. Correct it, or give it another "grader"`;
  if (grader === 'judge' && !defaults.judge) return 'is graded by a judge. Name an agent as tasks.judge';
  if ((grader === 'module' || isExpected) && !defaults.environment)
    return `has ${isExpected ? '"expect"' : 'the grader module'}, which takes an environment. Name one as tasks.environment`;
  const parts = [template, values, solver].filter((part) => part !== undefined).length;
  if (parts > 0 && parts < 3) return 'needs all three of "template", "values" and "solver", or none. Add what it lacks';
  if (template && isExpected) return 'has a "template" and "expect", which new values would make wrong. Keep one';
  const unused = Object.keys(values ?? {}).find((name) => !template?.includes(`{${name}}`));
  if (unused) return `has the value ${quote(unused)}, and its template has no {${unused}}. Correct one of them`;
  try {
    if (grader === 'pattern') patternOf(answer ?? '');
  } catch (error) {
    return `has an answer that is no regular expression (${messageOf(error)}). Correct it`;
  }
  return null;
}

/** One task from a line of a file or from a module. `where` names it in a message, and `id` stands in for its own. */
export async function checkedTask(given: Fields, where: string, id: string, defaults: TaskDefaults): Promise<OwnTask> {
  const fields = Object.fromEntries(
    Object.entries(given).flatMap(([key, value]) => (value === null ? [] : [[key.trim().toLowerCase(), value]])),
  );
  const first = (keys: string[]): unknown => fields[keys.find((key) => key in fields) ?? ''];
  const [input, stated] = [first(INPUT_KEYS), first(ANSWER_KEYS)];
  if (typeof input !== 'string' || !input.trim())
    throw new UserError(`${where} has no text under ${INPUT_KEYS.map((key) => `"${key}"`).join(', ')}. Give it one.`);
  if (JSON.stringify(given).length > MAX_TASK_CHARACTERS)
    throw new UserError(`${where} has over ${count(MAX_TASK_CHARACTERS)} characters. Shorten it.`);
  if (typeof stated === 'object')
    throw new UserError(`${where} has a list or an object as its answer. Give a text or a number.`);
  const named = fields.grader === undefined ? defaults.grader : String(fields.grader).trim().toLowerCase();
  if (named !== undefined && !GRADERS.some((each) => each === named))
    throw new UserError(
      `${where} names the grader ${quote(named)}, which there is not. ${suggest(named, [...GRADERS])}`,
    );
  // GSM8K and its kin put the working before "####".
  const isWhole = named === 'pattern' || named === 'judge' || named === 'module';
  const answer = stated === undefined || isWhole ? stated?.toString() : String(stated).split(/^####/m).at(-1)?.trim();
  const usual = answer === undefined ? undefined : Number.isNaN(parseNumber(answer)) ? 'exact' : 'number';
  const { data, error } = ownTaskSchema.safeParse({
    ...fields,
    id: String(fields.id ?? id),
    input,
    answer,
    grader: named ?? usual,
  });
  if (!data) throw new UserError(`${where} has a bad "${error.issues[0].path.join('.')}": ${error.issues[0].message}.`);
  const problem = problemOf(data, defaults);
  if (problem) throw new UserError(`${where} ${problem}.`);
  const drawn = data.template ? await withNewValues(data, 0) : data;
  if (typeof drawn === 'string') throw new UserError(`${where}: ${drawn} Correct its "solver" or its "values".`);
  return data;
}

/** The tasks of JSONL files, each once. A line that is no task is refused with its number. */
export async function readOwnTasks(paths: string[], defaults: TaskDefaults): Promise<OwnTask[]> {
  const tasks: OwnTask[] = [];
  for (const [file, path] of paths.entries()) {
    for await (const { line, fields } of readJsonLines(path, MAX_BYTES)) {
      const id = paths.length > 1 ? `file ${file + 1}, line ${line}` : `line ${line}`;
      if (tasks.push(await checkedTask(fields, `${path}, line ${line}`, id, defaults)) > MAX_TASKS)
        throw new UserError(`${path} brings the tasks to over ${count(MAX_TASKS)}. Give a sample of them.`);
    }
  }
  if (tasks.length === 0) throw new UserError(`${paths.join(', ')} holds no task. Write one JSON object on each line.`);
  return uniqueBy(tasks, ({ id: _id, ...content }) => JSON.stringify(content));
}
