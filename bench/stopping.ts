// A default run, which ends what is settled, against a search with five times the queries. Parts: 224, 32.

import { writeReport } from '../client/report.js';
import type { RunConfig } from '../core/config/schema.js';
import { count, duration, percentWithInterval } from '../core/util/format.js';
import { domainNamed } from '../domains/index.js';
import { goal, onFreshStack, outPath } from './harness.js';
import { large, runOf, SMALL, type Subject, wants } from './speed/options.js';

async function compare(subject: Subject, mostSeconds?: number): Promise<void> {
  await onFreshStack(async (timed) => {
    const id = `stopping-${subject.side}`;
    const usual = await timed(runOf(subject, id));
    await writeReport(usual.run, { out: outPath(`${id}.html`) });
    const { cost, models, config } = usual.result;
    const { searchQueries } = domainNamed((config as RunConfig).domain).budget(models[0].preprocessing.view);
    const long = await timed(
      runOf(subject, `${id}-long`, [`search.queries=${5 * searchQueries}`, 'search.curveQueries=0']),
    );
    const [short, full] = [usual, long].map(({ result, seconds }) => {
      const { flips, description } = result.models[0].worstCase ?? {};
      console.log(
        `${result.runId}: ${duration(seconds)}, ${count(result.queries)} search queries; ${percentWithInterval(flips ?? null)}: ${description}`,
      );
      return flips?.value ?? 0;
    });
    console.log(`The default run's queries: ${JSON.stringify(cost.queries)}`);
    if (mostSeconds)
      goal(`${subject.name}, within ${mostSeconds} s`, `${usual.seconds.toFixed(0)} s`, usual.seconds <= mostSeconds);
    goal(
      `${subject.name}, within 3 points of the long run's worst case`,
      `${(100 * (short - full)).toFixed(1)} points`,
      Math.abs(full - short) <= 0.03,
    );
  });
}

const resnet = wants('224') && large();
if (resnet) await compare(resnet, 300);
if (wants('32')) await compare(SMALL);
