import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Exported, exportInto } from '../../collections/exported.js';
import { COLLECTION_FORMAT_VERSION, VERSION_WITH_OWN_TASKS } from '../../collections/format/manifest.js';
import { sum } from '../../core/util/arrays.js';
import { COLLECTION_FILE } from '../../files/inside.js';
import { packagePath } from '../../system/package.js';
import { computeHere } from '../episodes/jobs.js';
import type { TaskResult } from '../episodes/results.js';
import type { SingleTurn } from '../families/family.js';
import { environmentOf } from '../families/index.js';
import { fingerprintOf, taskId } from '../families/task-space.js';
import type { OwnView } from '../own-tasks/changes/index.js';
import type { ChangedTask } from '../own-tasks/task.js';
import type { AgentRecord } from '../report/record.js';
import type { AgentResult } from '../result.js';
import type { ListedTask, TaskCollection } from './manifest.js';

/** What lets Inspect and lm-evaluation-harness run samples.jsonl as it is. */
const HARNESS_FILES = ['aeb_answers.py', 'inspect_task.py', 'lm_eval.yaml'];

/** Other harnesses have none of the tools, and compare an answer as it stands. */
function ownQuestion({ environment }: ChangedTask, { task, prompt }: OwnView): SingleTurn | undefined {
  if (environment || (task.grader !== 'exact' && task.grader !== 'number')) return undefined;
  return { input: [task.system, prompt].filter(Boolean).join('\n\n'), target: task.answer ?? '' };
}

/** The tasks again, and a line for each that can be put as one question. */
async function remake(rows: TaskResult[], challenge: string): Promise<{ tasks: ListedTask[]; lines: string[] }> {
  const tasks: ListedTask[] = [];
  const lines: string[] = [];
  for (const { spec } of rows) {
    const task = await computeHere('makeTask', spec);
    if (typeof task === 'string') continue;
    tasks.push({ order: spec, fingerprint: fingerprintOf(task) });
    const question = spec.own ? ownQuestion(spec.own, task.view as OwnView) : environmentOf(task).singleTurn?.(task);
    // Texts only, since a data loader wants each column to have one type.
    const metadata = { challenge, family: spec.family, parameters: JSON.stringify(spec.own?.steps ?? spec.parameters) };
    if (question) lines.push(`${JSON.stringify({ id: taskId(spec), ...question, metadata })}\n`);
  }
  return { tasks, lines };
}

async function writeCollection(
  folder: string,
  record: AgentRecord,
  result: AgentResult,
): Promise<Omit<Exported, 'folder'>> {
  const challenges: TaskCollection['challenges'] = [];
  const questions: string[] = [];
  for (const { challenge, rows } of record.rounds[0].collection) {
    const { id, recipe, description, family, flipRate } = challenge;
    const { tasks, lines } = await remake(rows, id);
    challenges.push({ id, recipe, description, family, flipRate, tasks });
    questions.push(...lines);
  }
  const survey = await remake(record.survey?.rows ?? [], 'survey');
  const { name, runId, digest, seed } = result;
  const { config, models } = record.run.request;
  const collection: TaskCollection = {
    formatVersion: result.tasks.isOwn ? VERSION_WITH_OWN_TASKS : COLLECTION_FORMAT_VERSION,
    name,
    domain: config.domain,
    runId,
    digest,
    seed,
    models: models.map((model) => model.name),
    challenges,
    survey: survey.tasks,
  };
  await writeFile(join(folder, COLLECTION_FILE), JSON.stringify(collection, null, 1));
  await writeFile(join(folder, 'samples.jsonl'), [...questions, ...survey.lines].join(''));
  for (const file of HARNESS_FILES) await copyFile(packagePath('harness', file), join(folder, file));
  const changed = sum(challenges.map(({ tasks }) => tasks.length));
  return {
    challenges: challenges.length,
    changed,
    originals: survey.tasks.length,
    questions: questions.length + survey.lines.length,
  };
}

export function exportTasks(out: string, record: AgentRecord, result: AgentResult): Promise<Exported> {
  return exportInto(out, result, (folder) => writeCollection(folder, record, result));
}
