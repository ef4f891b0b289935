import type { Trial } from '../../core/search/racing/trials.js';
import { ask, askInStages, tell } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { clamp, sum } from '../../core/util/arrays.js';
import { restoreOrder } from '../../core/util/load-balance.js';
import { kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { RunContext } from '../context.js';
import type { SearchPosition } from './begin.js';
import { Scorer } from './scorer.js';
import { type Capacity, isWorthSharing, shardsOf } from './sharding.js';
import { SearchWriter } from './writer.js';

/** A generation that was paused or waited for a worker counts for no more than this many times its work. */
const SLOWEST = 20;

async function capacityOf({ services: { settings, allProcesses } }: RunContext, scorer: Scorer): Promise<Capacity> {
  return { processes: await scorer.callHelpers(), evolveSeconds: settings.evolveSeconds, allProcesses };
}

async function withRejected(context: StoredRun, space: SearchSpace): Promise<SearchSpace> {
  return { ...space, rejected: await context.rejectedRecipes() };
}

/** Stores the next generation as shards for any worker to take, unless it had better be scored here. */
async function shareOut(
  context: RunContext,
  { scorer, writer }: { scorer: Scorer; writer: SearchWriter },
  trials: Trial[],
  { rejected = [] }: SearchSpace,
): Promise<SearchPosition | null> {
  const shards = await shardsOf(scorer.secondsOf(scorer.cut(trials)), await capacityOf(context, scorer));
  if (shards.length === 0) return null;
  const position = await writer.flush();
  if (writer.isOvertaken) return position;
  const key = kinds.generationPlan(position.search, position.generation + 1);
  const planned = await context.results.once(key, async () => ({ trials, rejected, shards, startedAt: Date.now() }));
  return { ...position, shards: planned.shards.length };
}

/** Runs generations on this worker for a while. It ends early at one that is shared out as shards. */
export async function evolve(context: RunContext, search: string): Promise<SearchPosition> {
  let begun = performance.now();
  const end = begun + 1000 * context.services.settings.evolveSeconds;
  const scorer = await Scorer.open(context, search);
  const writer = await SearchWriter.open(context, search, scorer.space);
  const planned = await context.results.get(kinds.generationPlan(search, writer.state.generation + 1));
  if (planned) return { ...(await writer.flush()), shards: planned.shards.length };

  const space = await withRejected(context, scorer.space);
  try {
    for (let lastWork = Infinity; !writer.isFinished && !writer.isOvertaken; ) {
      let stages: Iterable<Trial[]> = askInStages(writer.state, space);
      if (await isWorthSharing(lastWork, await capacityOf(context, scorer))) {
        const bred = [...stages];
        const shared = await shareOut(context, { scorer, writer }, bred.flat(), space);
        if (shared) return shared;
        stages = bred;
      }
      const { trials, results, seconds } = await scorer.scoreStages(stages);
      lastWork = seconds;
      const told = tell(writer.state, trials, results, space);
      const now = performance.now();
      await writer.add(told, (now - begun) / 1000);
      begun = now;
      if (now >= end) break;
    }
  } catch (error) {
    // A pause or a drain only ends this activity, and the workflow hears how far it came.
    if (context.signal.aborted) return await writer.flush();
    await writer.flush().catch(() => {});
    throw error;
  }
  return writer.flush();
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
  const writer = await SearchWriter.open(context, search, scorer.space);
  const planned = await context.results.get(kinds.generationPlan(search, generation));
  if (!planned || writer.state.generation >= generation) return writer.flush();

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
  const told = tell(writer.state, trials, scorer.join(trials, results), { ...scorer.space, rejected });
  await writer.add(told, clamp((Date.now() - startedAt) / 1000, 0.001, 5 + SLOWEST * work));
  if (writer.isFinished) return writer.flush();

  const space = await withRejected(context, scorer.space);
  return (await shareOut(context, { scorer, writer }, ask(writer.state, space), space)) ?? writer.flush();
}
