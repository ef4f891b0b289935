import type { Trial } from '../../core/search/racing/trials.js';
import { ask, askInStages, tell } from '../../core/search/search.js';
import type { SearchSpace } from '../../core/search/space.js';
import { clamp, sum } from '../../core/util/arrays.js';
import { restoreOrder } from '../../core/util/load-balance.js';
import { rejectedRecipes } from '../../db/changes.js';
import { kinds } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import type { SearchPosition } from '../search.js';
import { Journal } from './journal.js';
import { Scorer } from './scorer.js';
import { type Capacity, isWorthSharing, shardsOf } from './sharding.js';

/** A generation that was paused or waited for a worker counts for no more than this many times its work. */
const SLOWEST = 20;

function capacityOf({ services: { settings, allProcesses } }: RunContext): Capacity {
  return { processes: settings.processes, stretchSeconds: settings.stretchSeconds, allProcesses };
}

async function withRejected(context: RunContext, space: SearchSpace): Promise<SearchSpace> {
  return { ...space, rejected: await rejectedRecipes(context.db, context.run) };
}

/** Stores the next generation as shards for any worker to take, unless it had better be scored here. */
async function shareOut(
  context: RunContext,
  { scorer, journal }: { scorer: Scorer; journal: Journal },
  trials: Trial[],
  { rejected = [] }: SearchSpace,
): Promise<SearchPosition | null> {
  const shards = await shardsOf(scorer.secondsOf(scorer.cut(trials)), capacityOf(context));
  if (shards.length === 0) return null;
  const position = await journal.flush();
  if (journal.isOvertaken) return position;
  const key = kinds.generationPlan(position.search, position.generation + 1);
  const planned = await context.results.once(key, async () => ({ trials, rejected, shards, startedAt: Date.now() }));
  return { ...position, shards: planned.shards.length };
}

/** Runs a stretch of generations on this worker. It ends early at one that is shared out as shards. */
export async function evolve(context: RunContext, search: string): Promise<SearchPosition> {
  let begun = performance.now();
  const end = begun + 1000 * context.services.settings.stretchSeconds;
  const scorer = await Scorer.open(context, search);
  const journal = await Journal.open(context, search, scorer.space);
  const planned = await context.results.get(kinds.generationPlan(search, journal.state.generation + 1));
  if (planned) return { ...(await journal.flush()), shards: planned.shards.length };

  const space = await withRejected(context, scorer.space);
  try {
    for (let lastWork = Infinity; !journal.isFinished && !journal.isOvertaken; ) {
      let stages: Iterable<Trial[]> = askInStages(journal.state, space);
      if (await isWorthSharing(lastWork, capacityOf(context))) {
        const bred = [...stages];
        const shared = await shareOut(context, { scorer, journal }, bred.flat(), space);
        if (shared) return shared;
        stages = bred;
      }
      const { trials, results, seconds } = await scorer.scoreStages(stages);
      lastWork = seconds;
      const told = tell(journal.state, trials, results, space);
      const now = performance.now();
      await journal.add(told, (now - begun) / 1000);
      begun = now;
      if (now >= end) break;
    }
  } catch (error) {
    // A pause or a drain only ends the stretch, and the workflow hears how far it came.
    if (context.signal.aborted) return await journal.flush();
    await journal.flush().catch(() => {});
    throw error;
  }
  return journal.flush();
}

export async function evaluateShard(
  context: RunContext,
  search: string,
  generation: number,
  shard: number,
): Promise<void> {
  const planned = await context.results.get(kinds.generationPlan(search, generation));
  if (!planned) return;
  const scorer = await Scorer.open(context, search);
  const pieces = scorer.cut(planned.trials);
  const own = planned.shards[shard].map((place) => pieces[place]);
  context.details = { search, generation, shard, recipes: own.length };
  await context.results.once(kinds.shard(search, planned.startedAt, shard), () => scorer.score(own));
}

/** Ends a generation whose shards are done, and shares out the next if that is as large. */
export async function selectGeneration(
  context: RunContext,
  search: string,
  generation: number,
): Promise<SearchPosition> {
  const scorer = await Scorer.open(context, search);
  const journal = await Journal.open(context, search, scorer.space);
  const planned = await context.results.get(kinds.generationPlan(search, generation));
  if (!planned || journal.state.generation >= generation) return journal.flush();

  const { trials, shards, rejected, startedAt } = planned;
  const scored = await Promise.all(
    shards.map((_, shard) => context.results.need(kinds.shard(search, planned.startedAt, shard))),
  );
  const work = sum(scored.map(({ seconds }) => seconds));
  scorer.learn(scorer.cut(trials), work);
  const results = restoreOrder(
    shards,
    scored.map((each) => each.results),
  );
  const told = tell(journal.state, trials, scorer.join(trials, results), { ...scorer.space, rejected });
  await journal.add(told, clamp((Date.now() - startedAt) / 1000, 0.001, 5 + SLOWEST * work));
  if (journal.isFinished) return journal.flush();

  const space = await withRejected(context, scorer.space);
  return (await shareOut(context, { scorer, journal }, ask(journal.state, space), space)) ?? journal.flush();
}
