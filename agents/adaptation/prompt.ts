import { groupBy, ranked } from '../../core/util/arrays.js';
import type { AgentConfig } from '../config.js';
import { isFailure, successOf, type TaskResult } from '../episodes/results.js';
import type { EpisodeRunner } from '../episodes/runner.js';
import type { WorkedExample } from '../families/family.js';
import { fingerprintOf, type TaskSpec } from '../families/task-space.js';
import type { Solver } from '../solvers/solver.js';

/** A solver as it might go on, with what has changed in words. */
export interface Adaptation {
  solver: Solver;
  change: string;
}

/** Tasks that are solved this often teach most. */
const INSTRUCTIVE = { low: 0.3, high: 0.8 };
const ADVICE = { tokens: 200, characters: 1200 };

/** Right replies to these tasks, less the tasks whose fingerprint is in `heldOut`. Small families do repeat themselves. */
export async function examplesOf(
  runner: EpisodeRunner,
  specs: TaskSpec[],
  heldOut: Set<string>,
): Promise<(WorkedExample | null)[]> {
  const examples = specs.map(async (spec) => {
    const task = await runner.task(spec);
    return typeof task === 'string' || heldOut.has(fingerprintOf(task))
      ? null
      : runner.parts.compute('workedExample', task);
  });
  return Promise.all(examples);
}

/** The failed tasks of some variants' results, those of the instructive variants first. */
function failuresIn(results: TaskResult[][]): TaskResult[] {
  const isInstructive = (rows: TaskResult[]): boolean => {
    const success = successOf(rows, 0)?.value ?? 0;
    return success >= INSTRUCTIVE.low && success <= INSTRUCTIVE.high;
  };
  return ranked(results, (rows) => Number(isInstructive(rows)))
    .flat()
    .filter(({ played }) => isFailure(played[0]));
}

async function adviceOn(
  runner: EpisodeRunner,
  solver: Solver,
  { spec, played }: TaskResult,
  right: WorkedExample,
): Promise<string> {
  const last = (await runner.transcript(solver, spec)).at(-1);
  const prompt = [
    `You were given this task:\n\n${last?.prompt}`,
    `You replied:\n\n${last?.reply}`,
    `That failed. ${played[0].failure ?? ''} A right reply in this kind of task is:\n\n${right.reply}`,
    'In at most three sentences, write advice to yourself for other tasks of this kind. Reply with the advice alone.',
  ].join('\n\n');
  const { text, problem } = await runner.ask(solver, 'advice', prompt, ADVICE.tokens);
  return problem ? '' : text.trim().slice(0, ADVICE.characters);
}

/**
 * The solver with worked examples of tasks that it failed, and the same with its own advice added to its prompt.
 * `results` are its results on the search split.
 */
export async function adaptationsOf(
  runner: EpisodeRunner,
  solver: Solver,
  results: TaskResult[][],
  heldOut: Set<string>,
  { examplesPerRound, maxExamples, advice: wantsAdvice }: NonNullable<AgentConfig['harden']>,
): Promise<Adaptation[]> {
  const [shown, advised] = [{ ...solver.lessons }, { ...solver.lessons }];
  const [added, advisedOn]: string[][] = [[], []];
  for (const [family, failed] of groupBy(failuresIn(results), ({ spec }) => spec.family)) {
    const examples = await examplesOf(
      runner,
      failed.map(({ spec }) => spec),
      heldOut,
    );
    const first = examples.findIndex(Boolean);
    if (first < 0) continue;
    const fresh = examples.filter((each) => each !== null).slice(0, examplesPerRound);
    const earlier = shown[family];
    shown[family] = { ...earlier, examples: [...(earlier?.examples ?? []), ...fresh].slice(-maxExamples) };
    if (fresh.length > 0) added.push(`${fresh.length} for ${family}`);
    const advice = wantsAdvice && (await adviceOn(runner, solver, failed[first], examples[first] as WorkedExample));
    advised[family] = { ...shown[family], ...(advice && { advice }) };
    if (advice) advisedOn.push(family);
  }
  const changes = added.length > 0 ? [`worked examples (${added.join(', ')})`] : [];
  const withAdvice = [...changes, `its own advice on ${advisedOn.join(', ')}`].join(' and ');
  return [
    ...changes.map((change) => ({ solver: { ...solver, lessons: shown }, change })),
    ...(advisedOn.length > 0 ? [{ solver: { ...solver, lessons: advised }, change: withAdvice }] : []),
  ];
}
