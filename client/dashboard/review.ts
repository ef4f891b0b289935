import { gateOf, minFidelityOf } from '../../core/recipes/gate.js';
import { isSelected, type Recipe } from '../../core/recipes/recipe.js';
import type { Decision } from '../../core/run/changes.js';
import { isOpen } from '../../core/run/run.js';
import { searchSamples } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import type { Engine } from '../../engine/engine.js';
import { measure } from '../../engine/jobs/measure.js';
import { checkReproducible } from '../../engine/reproduce.js';
import type { Example } from '../../report/content.js';
import { pathOf } from '../../report/dashboard/layout.js';
import { type Review, type ReviewItem, reviewPath } from '../../report/dashboard/review.js';
import { exampleOrder, examplesOf, recipeChanges } from '../../report/examples.js';
import type { RunRecord } from '../../report/record.js';
import { roundBaselines } from '../report/content.js';
import type { RunHandle } from '../run-handle.js';

// A review decides what the run does next, so nothing here may come from held-out samples.

const SAMPLES_TRIED = 64;
const EXAMPLES_SHOWN = 12;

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

/** Flips first, and then changes that the model withstood. */
async function searchExamples(
  run: RunHandle,
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  record: RunRecord,
  round: number,
  { id, recipe }: { id: string; recipe: Recipe },
): Promise<Example[]> {
  const { config } = record.run.request;
  const { seed } = config;
  const hashes = await roundBaselines((await run.backend.services()).db, run.id, round);
  const baselines = await Promise.all(hashes.map((hash) => engine.baselines.open(hash)));
  checkReproducible(recipe, await engine.datasets.open(baselines[0].target));
  const order = exampleOrder(seed, id);
  const samples = searchSamples(baselines, order.uint32())
    .filter((sample) => baselines.some((baseline) => isSelected(recipe.select, baseline, sample)))
    .slice(0, SAMPLES_TRIED);
  const minFidelity = minFidelityOf(recipe.steps, gateOf(config));
  const { outcomes } = await measure(engine, {
    baselines: hashes,
    recipe,
    samples,
    seed,
    minFidelity,
    includeWrong: false,
  });
  const changes = recipeChanges({ recipe, outcomes }, baselines, order);
  return examplesOf(engine, { baselines, seed }, changes.slice(0, EXAMPLES_SHOWN));
}

export async function reviewOf(
  run: RunHandle,
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  round: number,
  challenge: string,
): Promise<Review> {
  const { record, rounds } = await readRounds(run);
  const place = placeOf(run, rounds, round, challenge);
  const examples = await searchExamples(run, engine, record, round, rounds[round - 1][place]);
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
