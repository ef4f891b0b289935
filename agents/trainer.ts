import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/util/errors.js';
import { NOT_RUNNABLE_EXITS } from '../system/programs/shell.js';
import type { ArenaParts } from './arena.js';
import { preambleOf, type Solver, scriptedSettings } from './solver.js';
import { runCommand } from './targets/command.js';
import type { Roster } from './targets/roster.js';
import type { WorkedExample } from './task.js';

const USER_ERROR_EXIT = 2;
const endingSchema = z.object({ model: z.string().min(1).max(500) });

export function trainerOf(roster: Roster, agent: string): string {
  const trainer = scriptedSettings(agent) ? undefined : roster.settingsOf(agent).trainer;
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
  { roster, signal }: ArenaParts,
  solver: Solver,
  examples: WorkedExample[],
  { round, folder }: { round: number; folder: string },
): Promise<Solver> {
  const caller = await roster.caller(solver.agent);
  const [examplesPath, jobPath] = [join(folder, 'examples.jsonl'), join(folder, 'job.json')];
  const lines = examples.map(({ prompt, reply }) => ({
    messages: [...preambleOf(solver, ''), { role: 'user', content: prompt }, { role: 'assistant', content: reply }],
  }));
  await writeFile(examplesPath, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const before = solver.trained?.model;
  const job = { agent: solver.agent, model: before ?? caller.settings.model ?? null, round, examples: examplesPath };
  await writeFile(jobPath, JSON.stringify(job, null, 2));

  const order = { args: [jobPath], folder: roster.folder, env: roster.env, signal };
  const { code, output, detail } = await runCommand(trainerOf(roster, solver.agent), order);
  if (code !== 0) {
    const ending = `The trainer of "${solver.agent}" failed (${caller.redact.detail(detail)}).`;
    const isMistake = [USER_ERROR_EXIT, ...NOT_RUNNABLE_EXITS].includes(code ?? 0);
    throw isMistake ? new UserError(`${ending} Check it against docs/agents.md.`) : new Error(ending);
  }
  return { ...solver, trained: { round, model: modelNamedIn(output) ?? before } };
}
