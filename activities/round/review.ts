import type { Challenge } from '../../core/result/schema.js';
import type { ChangeOf } from '../../core/run/changes.js';
import { searchNames } from '../../core/run/search-names.js';
import { UserError } from '../../core/util/errors.js';
import { count, duration } from '../../core/util/format.js';
import { removeReview, reviewsOf, saveReview } from '../../db/changes.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { getRun, setProgress } from '../../db/runs.js';
import { roundSearchesOf } from '../../db/searches.js';
import type { RunContext } from '../context.js';

async function challengesOf(results: StoredResults, search: string): Promise<Challenge[]> {
  return (await results.series((place) => kinds.confirmation(search, place), 0)).map(({ challenge }) => challenge);
}

const DONE = { accept: 'Accepted', reject: 'Rejected', undecided: 'Took back the decision on' };

async function undecidedIn(db: Database, runId: string, round: number): Promise<number> {
  const decided = new Set((await reviewsOf(db, runId)).map(({ challenge }) => challenge));
  const challenges = await challengesOf(new StoredResults(db, runId), searchNames.round(round));
  return challenges.filter(({ id }) => !decided.has(id)).length;
}

function detailOf(open: number, round: number): string {
  if (open === 0) return `round ${round}, whose challenges are all decided`;
  return `${count(open)} ${open === 1 ? 'challenge' : 'challenges'} of round ${round}`;
}

async function decide(db: Database, runId: string, id: string, decision: keyof typeof DONE): Promise<string> {
  for (const { search } of await roundSearchesOf(db, runId)) {
    const found = (await challengesOf(new StoredResults(db, runId), search)).find((challenge) => challenge.id === id);
    if (!found) continue;
    if (decision === 'undecided') await removeReview(db, runId, id);
    else await saveReview(db, { runId, challenge: id, decision, recipe: found.recipe, description: found.description });
    return `${DONE[decision]} challenge ${id}: ${found.description}.`;
  }
  throw new UserError(`The run ${runId} has no challenge "${id}". "aeb result ${runId}" lists their ids.`);
}

async function finish(db: Database, runId: string, round: number): Promise<string> {
  const open = await undecidedIn(db, runId, round);
  if (open === 0) return `Finished the review of round ${round}.`;
  throw new UserError(`The review is not complete. Accept or reject ${detailOf(open, round)} first.`);
}

export async function review(
  db: Database,
  runId: string,
  { challenge, decision, hold = false }: ChangeOf<'review'>,
): Promise<string> {
  const round = Math.max(1, (await roundSearchesOf(db, runId)).length);
  const done = decision ? await decide(db, runId, challenge ?? '', decision) : await finish(db, runId, round);
  await new StoredResults(db, runId).replace(kinds.reviewHold(round), { isHeld: hold });
  const { status, progress } = await getRun(db, runId);
  // A paused run does not look at its review again.
  if (status === 'paused' && progress.phase === 'review')
    await setProgress(db, runId, { ...progress, detail: detailOf(await undecidedIn(db, runId, round), round) });
  return done;
}

/** How many milliseconds the run should still wait for a round's review: none once it is complete or overdue. */
export async function reviewWait(context: RunContext, round: number): Promise<number> {
  const { db, runId, results, config } = context;
  const open = await undecidedIn(db, runId, round);
  const goOn = async (): Promise<number> => {
    if (context.run.progress.phase === 'review')
      await setProgress(db, runId, { phase: 'confirm', round, detail: 'reviewed', fraction: 1 });
    return 0;
  };
  if (open === 0 && !(await results.get(kinds.reviewHold(round)))?.isHeld) return goOn();
  const timeout = config.reviewTimeoutMinutes * 60_000;
  const { at } = await results.once(kinds.reviewDeadline(round), async () => ({ at: Date.now() + timeout }));
  const left = Math.ceil(at - Date.now());
  if (left <= 0) {
    const text = `The review of round ${round} timed out after ${duration(timeout / 1000)}; the ${open} undecided challenges stay in the collection.`;
    if (open > 0) await context.note(text, 'warning', `review-${round}`);
    return goOn();
  }
  await setProgress(db, runId, {
    phase: 'review',
    round,
    detail: detailOf(open, round),
    secondsLeft: left / 1000,
  });
  return left;
}
