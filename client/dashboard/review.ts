import type { Decision } from '../../core/run/changes.js';
import { isOpen } from '../../core/run/run.js';
import { UserError } from '../../core/util/errors.js';
import { pathOf } from '../../report/dashboard/layout.js';
import { type Review, type ReviewItem, reviewPath } from '../../report/dashboard/review.js';
import type { ExampleEngine } from '../../report/examples.js';
import type { RunRecord } from '../../report/record.js';
import { reviewExamples } from '../../report/review-examples.js';
import type { RunHandle } from '../run-handle.js';

/** The challenges of each round, rejected ones included, since a person can change their mind. */
async function readRounds(run: RunHandle): Promise<{ record: RunRecord; rounds: ReviewItem[][] }> {
  const { record, result } = await run.modelRun();
  const decisions = new Map(result.reviews.map(({ challenge, decision }) => [challenge, decision]));
  const rounds = record.rounds.map(({ search }) =>
    search.confirmations.map(({ challenge: { id, recipe, description, family, searchFlipRate } }) => ({
      id,
      recipe,
      description,
      family,
      searchFlipRate,
      decision: decisions.get(id) ?? null,
    })),
  );
  return { record, rounds };
}

function placeOf(run: RunHandle, rounds: ReviewItem[][], round: number, challenge: string): number {
  const place = rounds[round - 1]?.findIndex(({ id }) => id === challenge) ?? -1;
  if (place < 0) throw new UserError(`The run ${run.id} has no challenge "${challenge}" in that round.`);
  return place;
}

export async function reviewOf(
  run: RunHandle,
  engine: ExampleEngine,
  round: number,
  challenge: string,
): Promise<Review> {
  const { record, rounds } = await readRounds(run);
  const place = placeOf(run, rounds, round, challenge);
  const examples = await reviewExamples(
    (await run.backend.services()).db,
    engine,
    record,
    round,
    rounds[round - 1][place],
  );
  return { runId: run.id, rounds, round, place, examples };
}

/** The path of the first undecided challenge: of the latest round in an open run, else of the first round. */
export async function firstToReview(run: RunHandle): Promise<string> {
  const { record, rounds } = await readRounds(run);
  const hasAny = (items: ReviewItem[]): boolean => items.length > 0;
  const index = isOpen(record.run.status) ? rounds.findLastIndex(hasAny) : rounds.findIndex(hasAny);
  if (index < 0) throw new UserError(`The run ${run.id} has no challenge to review so far.`);
  return reviewPath(run.id, index + 1, rounds[index].find(({ decision }) => !decision) ?? rounds[index][0]);
}

/** Returns where to go next: to the round's next undecided challenge, or back to the run. */
export async function decide(
  run: RunHandle,
  round: number,
  challenge: string,
  decision: Decision | 'undecided',
): Promise<string> {
  const { rounds } = await readRounds(run);
  const place = placeOf(run, rounds, round, challenge);
  // A slip of a key on the last challenge must not start the training.
  await run.review(challenge, decision, { hold: true });
  const items = rounds[round - 1];
  if (decision === 'undecided') return reviewPath(run.id, round, items[place]);
  const next = [...items.slice(place + 1), ...items.slice(0, place)].find((item) => !item.decision);
  return next ? reviewPath(run.id, round, next) : pathOf('runs', run.id);
}
