import { groupBy, ranked } from '../../core/util/arrays.js';
import { describeVariant, PROGRAM_FAMILY, type TaskSpec } from '../families/task-space.js';
import { describeChanges } from '../own-tasks/changes/index.js';
import type { TypicalFailure } from '../result.js';
import type { Solver } from '../solvers/solver.js';
import { excerptOf } from './excerpt.js';
import { isFailure, type TaskResult } from './results.js';
import type { EpisodeRunner } from './runner.js';

/** Reasons that differ only in their numbers, names and quotations are of one sort. */
function sortOf(reason = ''): string {
  return reason.replace(/"[^"]*"|`[^`]*`|\[.*\]|-?\d[\d.,e+-]*|\b[A-Z]\w*/g, '#').slice(0, 40);
}

function titleOf(spec: TaskSpec): string {
  if (spec.own) return `${describeChanges(spec.own.steps)} (${spec.own.task.id})`;
  return spec.family === PROGRAM_FAMILY ? 'a proposed program' : describeVariant(spec);
}

/** For each solver and family, the commonest sort of failure, shown by an episode of middling length. */
export function typicalFailures(
  runner: EpisodeRunner,
  solvers: Solver[],
  rows: TaskResult[],
): Promise<TypicalFailure[]> {
  const failures = solvers.flatMap((solver, place) => {
    const failed = rows.filter(({ played }) => isFailure(played[place]));
    return [...groupBy(failed, ({ spec }) => spec.family)].map(async ([family, own]) => {
      const sorts = groupBy(own, ({ played }) => sortOf(played[place].failure));
      const [alike] = ranked([...sorts.values()], ({ length }) => length);
      const { spec, played } = ranked(alike, (row) => row.played[place].tokens)[alike.length >> 1];
      return {
        model: solver.name,
        family,
        variant: titleOf(spec),
        reason: played[place].failure ?? 'Not solved.',
        alike: alike.length,
        of: own.length,
        transcript: played[place].transcript ?? excerptOf(await runner.transcript(solver, spec)),
      };
    });
  });
  return Promise.all(failures);
}
