// The evolver beside random recipes with repair and a grid over the corners, under presets, at a default run's queries.
// Usage: npm run bench -- presets [DATA_FOLDER] [--resnet18 FILE] [--models A,B] [--presets A,B] [--seeds 0,1]
//   [--tuning] (measures on search samples, and so leaves the held-out ones unseen)
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bootstrapRatioDifference, type RatioSamples } from '../core/statistics/index.js';
import { sum } from '../core/util/arrays.js';
import { count, differenceWithInterval, percent } from '../core/util/format.js';
import { table } from '../system/terminal.js';
import { CIFAR_TEST, dataFolder, goal, outPath, RESNET_20 } from './harness.js';
import { PRESET_METHODS, type PresetMethod, type PresetResult } from './search/presets.js';
import { startProcesses } from './search/processes.js';

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    resnet18: { type: 'string' },
    models: { type: 'string', default: 'ResNet-20,ResNet-18' },
    presets: { type: 'string', default: 'everyday,camera' },
    seeds: { type: 'string', default: '0,1,2' },
    tuning: { type: 'boolean', default: false },
  },
});
const photos = join(dataFolder, 'imagenet-sample');
const subjects = [
  { name: 'ResNet-20', model: RESNET_20, data: CIFAR_TEST },
  ...(flags.resnet18
    ? [{ name: 'ResNet-18', model: flags.resnet18, data: photos, labels: join(photos, 'labels.txt') }]
    : []),
].filter(({ name }) => flags.models.split(',').includes(name));
if (!flags.resnet18) console.log('ResNet-18 is left out: pass --resnet18 FILE, from bench/export_imagenet_models.py.');
const seeds = flags.seeds.split(',').map(Number);
const methods = Object.keys(PRESET_METHODS) as PresetMethod[];

const folder = outPath('presets');
const processes = startProcesses(folder);

const rateOf = ({ hits, eligible }: RatioSamples): number => sum(hits) / sum(eligible);

/** Over the seeds, with each sample's results kept side by side. */
function pooled(outcomes: PresetResult[]): RatioSamples {
  const added = (key: 'hits' | 'eligible'): number[] =>
    outcomes[0][key].map((_, i) => sum(outcomes.map((each) => each[key][i])));
  return { hits: added('hits'), eligible: added('eligible') };
}

async function compare({ name, ...subject }: (typeof subjects)[number], conditions: string): Promise<() => void> {
  const prepared = await processes.run('prepareModel', { ...subject, limits: { conditions } });
  const { searchQueries, confirmSamples } = prepared.budget;
  const search = async (method: PresetMethod, seed: number): Promise<PresetResult> => {
    const experiment = { models: [prepared], seed, checkpoints: [searchQueries], confirmSamples, tuning: flags.tuning };
    const outcome = await processes.run('searchPreset', { experiment, method });
    console.error(
      `${name}, ${conditions}, ${method}, seed ${seed}: ${percent(rateOf(outcome))}. ${outcome.description}`,
    );
    return outcome;
  };
  const all = await Promise.all(methods.map((method) => Promise.all(seeds.map((seed) => search(method, seed)))));
  writeFileSync(join(folder, `${name}-${conditions}.json`), JSON.stringify({ methods, seeds, all }));
  return () => {
    const rows = all.map((outcomes, i) => [
      methods[i],
      percent(rateOf(pooled(outcomes))),
      outcomes.map((each) => percent(rateOf(each))).join(', '),
      percent(sum(outcomes.map(({ validShare }) => validShare)) / outcomes.length),
    ]);
    console.log(
      `\n${name} under ${conditions}, ${count(searchQueries)} queries, ${count(sum(all[0][0].eligible))} samples:`,
    );
    console.log(table([['', 'flip rate', 'by seed', 'valid'], ...rows], '  '));
    for (const [i, peer] of all.slice(1).entries()) {
      const lead = bootstrapRatioDifference(pooled(all[0]), pooled(peer), 0);
      goal(`not behind ${methods[i + 1]} beyond noise`, differenceWithInterval(lead), lead !== null && lead.high >= 0);
    }
  };
}

try {
  const comparisons = subjects.flatMap((subject) => flags.presets.split(',').map((preset) => compare(subject, preset)));
  for (const print of await Promise.all(comparisons)) print();
} finally {
  processes.close();
}
