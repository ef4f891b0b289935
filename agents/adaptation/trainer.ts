import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../core/util/errors.js';
import type { AgentsFile } from '../../models/chat/agents-file.js';
import { runCommand } from '../../models/chat/command.js';
import { NOT_RUNNABLE_EXITS } from '../../system/programs/shell.js';
import type { RunnerParts } from '../episodes/runner.js';
import type { WorkedExample } from '../families/family.js';
import { preambleOf, type Solver, scriptedSettings } from '../solvers/solver.js';

const USER_ERROR_EXIT = 2;
const endingSchema = z.object({ model: z.string().min(1).max(500) });

export function trainerOf(agents: AgentsFile, agent: string): string {
  const trainer = scriptedSettings(agent) ? undefined : agents.settingsOf(agent).trainer;
  if (trainer) return trainer;
  throw new UserError(
    `harden.method is trainer, and the agent "${agent}" has no "trainer". Give it one in the file that AEB_AGENTS names, or use the method prompt.`,
  );
}

function modelNamedIn(output: string): string | undefined {
  try {
    return endingSchema.parse(JSON.parse(output.trim().split('\n').at(-1) ?? '')).model;
  } catch {
    // A trainer that changes the model in place prints whatever it likes.
    return undefined;
  }
}

/** Runs the agent's own trainer on worked examples in the chat format of fine-tuning services. */
export async function trainSolver(
  { agents, signal }: RunnerParts,
  solver: Solver,
  examples: WorkedExample[],
  { round, folder }: { round: number; folder: string },
): Promise<Solver> {
  const caller = await agents.caller(solver.agent);
  const [examplesPath, jobPath] = [join(folder, 'examples.jsonl'), join(folder, 'job.json')];
  const lines = examples.map(({ prompt, reply }) => ({
    messages: [...preambleOf(solver, ''), { role: 'user', content: prompt }, { role: 'assistant', content: reply }],
  }));
  await writeFile(examplesPath, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const before = solver.trained?.model;
  const job = { agent: solver.agent, model: before ?? caller.settings.model ?? null, round, examples: examplesPath };
  await writeFile(jobPath, JSON.stringify(job, null, 2));

  const options = { args: [jobPath], folder: agents.folder, env: agents.env, signal };
  const { code, output, detail } = await runCommand(trainerOf(agents, solver.agent), options);
  if (code !== 0) {
    const ending = `The trainer of "${solver.agent}" failed (${caller.redact.detail(detail)}).`;
    const isMistake = [USER_ERROR_EXIT, ...NOT_RUNNABLE_EXITS].includes(code ?? 0);
    throw isMistake ? new UserError(`${ending} Check it against docs/reference/agents.md.`) : new Error(ending);
  }
  return { ...solver, trained: { round, model: modelNamedIn(output) ?? before } };
}
