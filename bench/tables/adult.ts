import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Contrast, RunResult } from '../../core/result/schema.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { dataFolder, goal, type Timed } from '../harness.js';
import { makeModels, OUT } from './shared.js';

const ADULT = join(dataFolder, 'tabular/adult');
const RATES = ['accuracy', 'positiveRate', 'truePositiveRate', 'falsePositiveRate'] as const;
const GAPS = ['demographicParity', 'equalisedOdds'] as const;

type Figures = Record<(typeof GAPS)[number], number> & {
  groups: Record<string, Record<(typeof RATES)[number], number>>;
};

async function compareWithFairlearn({ fairness }: RunResult): Promise<void> {
  const theirs: Record<string, Figures> = JSON.parse(await readFile(join(OUT, 'fairlearn.json'), 'utf8'));
  const differences = (fairness?.models[0].columns ?? []).flatMap((ours) => {
    const { column, groups, counterfactualFlips } = ours;
    const gaps = GAPS.map((gap) => `${gap} ${ours[gap]?.toFixed(6)} (Fairlearn ${theirs[column][gap].toFixed(6)})`);
    console.log(`${column}: ${gaps.join(', ')}, counterfactual flips ${percentWithInterval(counterfactualFlips)}`);
    return [
      ...GAPS.map((gap) => (ours[gap] ?? Number.NaN) - theirs[column][gap]),
      ...groups.flatMap((group) =>
        RATES.map((rate) => (group[rate]?.value ?? Number.NaN) - theirs[column].groups[group.name][rate]),
      ),
    ];
  });
  const largest = Math.max(...differences.map(Math.abs));
  goal(
    "group metrics agree with Fairlearn's",
    `${differences.length} figures, at most ${largest} apart`,
    differences.length > 0 && largest < 1e-9,
  );
}

function describe(contrast: Contrast | null | undefined): string {
  if (!contrast) return 'none';
  return `${contrast.description}, ${percentWithInterval(contrast.inside)} against ${percentWithInterval(contrast.outside)}`;
}

export async function adult(timed: Timed): Promise<void> {
  await makeModels(['adult', ADULT, OUT]);
  const run = async (model: string, search: object): Promise<RunResult> => {
    const config = { domain: 'table', data: { test: join(ADULT, 'adult.test.gz'), groups: ['sex', 'race'] }, search };
    const { result, seconds } = await timed({ id: `adult-${model}`, config, models: [join(OUT, `${model}.onnx`)] });
    const [first] = result.challenges;
    console.log(
      `${model}: clean ${percent(result.models[0].cleanAccuracy)}, ${count(result.queries)} queries, ${seconds.toFixed(0)} s. ` +
        `${first?.description}: ${percent(first?.flipRate ?? null)}; random recipes ${percent(result.control?.challenge?.flipRate ?? null)}`,
    );
    return result;
  };
  const plain = await run('plain', { control: true });
  await compareWithFairlearn(plain);
  console.log(`With nothing planted, the weakest subgroup is ${describe(plain.fairness?.models[0].weakest)}`);

  const weakest = (await run('inaccurate', { generations: 1, finalists: 1 })).fairness?.models[0].weakest;
  goal('the inaccurate subgroup is named', describe(weakest), weakest?.description === 'race = Black and sex = Female');

  const brittle = await run('brittle', { objective: 'disparity' });
  const flipped = brittle.fairness?.challenges[0]?.targets[0].mostFlipped;
  const [planted, verdict] = ['race = Black and sex = Male', brittle.verdict.summary.at(-1) ?? ''];
  goal('the verdict names the brittle subgroup', verdict, verdict.includes(planted));
  goal('the first challenge does', describe(flipped), flipped?.description === planted);
}
