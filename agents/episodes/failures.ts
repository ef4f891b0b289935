import { groupBy, ranked } from '../../core/util/arrays.js';
import type { Exchange } from '../families/conversation.js';
import { describeVariant, PROGRAM_FAMILY } from '../families/task-space.js';
import type { TypicalFailure } from '../result.js';
import type { Solver } from '../solvers/solver.js';
import { isFailure, type TaskResult } from './results.js';
import type { EpisodeRunner } from './runner.js';

const SHOWN = { exchanges: 6, characters: 2400 };

/** Reasons that differ only in their numbers, names and quotations are of one sort. */
function sortOf(reason = ''): string {
  return reason.replace(/"[^"]*"|`[^`]*`|\[.*\]|-?\d[\d.,e+-]*|\b[A-Z]\w*/g, '#').slice(0, 40);
}

function shortened(text: string): string {
  const half = SHOWN.characters / 2;
  return text.length > SHOWN.characters ? `${text.slice(0, half)}\n[…]\n${text.slice(-half)}` : text;
}

function excerptOf(transcript: Exchange[]): Exchange[] {
  const half = SHOWN.exchanges / 2;
  return transcript
    .filter((_, i) => i < half || i >= transcript.length - half)
    .map(({ seat, prompt, reply }) => ({ seat, prompt: shortened(prompt), reply: shortened(reply) }));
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
        variant: family === PROGRAM_FAMILY ? 'a proposed program' : describeVariant(spec),
        reason: played[place].failure ?? 'Not solved.',
        alike: alike.length,
        of: own.length,
        transcript: excerptOf(await runner.transcript(solver, spec)),
      };
    });
  });
  return Promise.all(failures);
}
