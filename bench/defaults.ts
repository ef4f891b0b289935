// `npm run bench -- defaults DATA [--domains table,graph,generative] [--seeds 0,1,2,3,4]`: the evolver beside a random
// search with as many queries, by the held-out flip rate of each one's first challenge. `bench agents` has the agents'.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { StartOptions } from '../client/index.js';
import { mean } from '../core/statistics/index.js';
import { count, differenceWithInterval, percent } from '../core/util/format.js';
import { prepareExample } from '../examples/prepare-example.js';
import { coraConfig, provideCoraModels } from './cora.js';
import { dataFolder, goal, onFreshStack } from './harness.js';
import { leadOverSeeds } from './seeds.js';
import { makeModels, OUT } from './tables/shared.js';

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    domains: { type: 'string', default: 'table,graph,generative' },
    seeds: { type: 'string', default: '0,1,2,3,4' },
  },
});

const SUBJECTS: Record<string, () => Promise<StartOptions>> = {
  async table() {
    const adult = join(dataFolder, 'tabular/adult');
    await makeModels(['plain', adult, OUT], 'table_findings.py');
    const config = { domain: 'table', data: { test: join(adult, 'adult.test.gz') }, search: { diagnose: false } };
    return { config, models: [join(OUT, 'plain.onnx')] };
  },
  async graph() {
    await provideCoraModels(0);
    return { config: coraConfig('gcn', 0) };
  },
  generative: async () => ({ config: (await prepareExample('generative')).config, set: ['search.mode=recipes'] }),
};

await onFreshStack(async (timed) => {
  for (const domain of flags.domains.split(',')) {
    const subject = await SUBJECTS[domain]();
    const pairs: [evolved: number, random: number][] = [];
    for (const seed of flags.seeds.split(',')) {
      // Curves come after both searches, and change neither.
      const set = [...(subject.set ?? []), `seed=${seed}`, 'search.control=true', 'search.curveQueries=0'];
      const { result, seconds } = await timed({ ...subject, id: `defaults-${domain}-${seed}`, set });
      const [evolved, random] = [result.challenges[0], result.control?.challenge].map((each) => each?.flipRate ?? 0);
      pairs.push([evolved, random]);
      const cost = `${count(result.queries)} queries, ${count(seconds)} s`;
      console.log(`${domain}, seed ${seed}: ${percent(evolved)} against ${percent(random)} (${cost})`);
    }
    const [evolved, random] = [0, 1].map((arm) => percent(mean(pairs.map((pair) => pair[arm]))));
    const lead = leadOverSeeds(pairs.map(([ours, theirs]) => ours - theirs));
    const figures = `${evolved} against ${random}, ${differenceWithInterval(lead)}`;
    goal(`${domain}: the evolver beats a random search beyond noise`, figures, lead.low > 0);
  }
});
