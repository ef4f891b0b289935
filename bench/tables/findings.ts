import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Diagnosis } from '../../core/result/diagnosis.js';
import { range, ranked } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { dataFolder, goal, type Timed } from '../harness.js';
import { makeModels, OUT } from './shared.js';

const ADULT = join(dataFolder, 'tabular/adult');
const SEEDS = range(5);
/** A slice is found if the rows of both rules are at least this share of the rows of either. */
const LEAST_OVERLAP = 0.5;

const read = async <T>(name: string): Promise<T> => JSON.parse(await readFile(join(OUT, name), 'utf8'));

/** Default runs on Adult. Each seed has splits of its own, and a planted slice of its own. */
export async function findings(timed: Timed): Promise<void> {
  await makeModels(['plant', ADULT, OUT], 'table_findings.py');
  const diagnose = async (model: string, seed: number): Promise<Diagnosis> => {
    const config = { domain: 'table', seed, data: { test: join(ADULT, 'adult.test.gz'), splitSeed: seed } };
    const models = [join(OUT, `${model}.onnx`)];
    const { result } = await timed({ id: `findings-${model}-${seed}`, config, models });
    return result.models[0].diagnosis as Diagnosis;
  };
  const [plain, planted]: Diagnosis[][] = [[], []];
  for (const seed of SEEDS) {
    const both = await Promise.all([diagnose('plain', seed), diagnose(`planted-${seed}`, seed)]);
    plain.push(both[0]);
    planted.push(both[1]);
  }

  const theirs = ranked(Object.entries(await read<Record<string, number>>('harm.json')), ([, harm]) => harm);
  console.log(
    `Brute force: ${theirs
      .slice(0, 5)
      .map(([name, harm]) => `${name} ${percent(harm)}`)
      .join(', ')}`,
  );
  const wanted = theirs.slice(0, 3).map(([name]) => name);
  const agreeing = plain.filter(({ columns }) => {
    console.log(
      `aeb: ${columns
        .slice(0, 5)
        .map(({ column, flips }) => `${column} ${percent(flips.value)}`)
        .join(', ')}`,
    );
    return columns.slice(0, 3).every(({ column }) => wanted.includes(column.replaceAll('-', '_')));
  });
  goal('the three most harmful columns agree', `in ${agreeing.length} of 5 seeds`, agreeing.length === SEEDS.length);

  const found = planted.map(({ weakSlices }) => weakSlices.map(({ description }) => description));
  await writeFile(join(OUT, 'found.json'), JSON.stringify(found));
  await makeModels(['overlap', ADULT, OUT], 'table_findings.py');
  const overlaps = await read<{ rule: string; share: number; overlap: number }[]>('overlap.json');
  for (const [seed, { rule, share, overlap }] of overlaps.entries())
    console.log(
      `Planted ${rule} (${percent(share)}); found ${found[seed].join('; ') || 'none'}; overlap ${percent(overlap)}`,
    );
  const hits = overlaps.filter(({ overlap }) => overlap >= LEAST_OVERLAP).length;
  goal('a planted slice is found in four seeds of five', `in ${hits}`, hits >= 4);
  const alarms = plain.flatMap(({ weakSlices }) => weakSlices.map(({ description }) => description));
  goal('none is reported on the plain model', alarms.join('; ') || 'none in 5 seeds', alarms.length === 0);
}
