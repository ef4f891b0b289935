import type { ChangeOf } from '../../core/changes.js';
import { UserError } from '../../core/errors.js';
import { duration } from '../../core/format.js';
import type { Challenge } from '../../core/result.js';
import { reviewsOf, saveReview } from '../../db/changes.js';
import type { Database } from '../../db/database.js';
import { setProgress } from '../../db/runs.js';
import { roundSearchesOf, searchNames } from '../../db/searches.js';
import { Steps, stepKeys } from '../../db/steps.js';
import type { RunContext } from '../context.js';

async function challengesOf(steps: Steps, search: string): Promise<Challenge[]> {
  return (await steps.series((place) => stepKeys.confirmation(search, place), 0)).map(({ challenge }) => challenge);
}

export async function review(
  db: Database,
  runId: string,
  { challenge: id, decision }: ChangeOf<'review'>,
): Promise<string> {
  for (const { search } of await roundSearchesOf(db, runId)) {
    const found = (await challengesOf(new Steps(db, runId), search)).find((challenge) => challenge.id === id);
    if (!found) continue;
    await saveReview(db, { runId, challenge: id, decision, recipe: found.recipe, description: found.description });
    return `${decision === 'accept' ? 'Accepted' : 'Rejected'} challenge ${id}: ${found.description}.`;
  }
  throw new UserError(`The run ${runId} has no challenge "${id}". "aeb result ${runId}" lists their ids.`);
}

/** How many milliseconds the run should still wait for a round's review: none once it is complete or overdue. */
export async function reviewWait(context: RunContext, round: number): Promise<number> {
  const { db, runId, steps, config } = context;
  const decided = new Set((await reviewsOf(db, runId)).map(({ challenge }) => challenge));
  const open = (await challengesOf(steps, searchNames.round(round))).filter(({ id }) => !decided.has(id)).length;
  const goOn = async (): Promise<number> => {
    if (context.run.progress.phase === 'review')
      await setProgress(db, runId, { phase: 'confirm', round, detail: 'reviewed', fraction: 1 });
    return 0;
  };
  if (open === 0) return goOn();
  const timeout = config.reviewTimeoutMinutes * 60_000;
  const { at } = await steps.once(stepKeys.reviewDeadline(round), async () => ({ at: Date.now() + timeout }));
  const left = Math.ceil(at - Date.now());
  if (left <= 0) {
    const text = `The review of round ${round} timed out after ${duration(timeout / 1000)}; the ${open} undecided challenges stay in the collection.`;
    await context.note(text, 'warning', `review-${round}`);
    return goOn();
  }
  await setProgress(db, runId, {
    phase: 'review',
    round,
    detail: `${open} challenges of round ${round}`,
    secondsLeft: left / 1000,
  });
  return left;
}
