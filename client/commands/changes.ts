import type { Command } from 'commander';
import { LIMITS } from '../../core/config/limits.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import type { CommonResult } from '../../core/result/common.js';
import { percent } from '../../core/util/format.js';
import { output, table } from '../../system/terminal.js';
import type { Budget, RunHandle, Weights } from '../run-handle.js';
import { runCommand } from './runs.js';
import { collect, type Flags, follow, share, wholeNumber } from './shared.js';

function changeCommand<F>(
  program: Command,
  name: string,
  description: string,
  change: (run: RunHandle, flags: F) => Promise<string>,
): Command {
  return runCommand<F & Flags>(program, name, description, async (run, flags) =>
    output(flags, { runId: run.id, change: await change(run, flags) }, ({ change }) => change),
  );
}

function withBudgetFlags(command: Command, prefix: string): Command {
  return command
    .option('--queries <n>', `${prefix}queries for each search`, wholeNumber)
    .option('--generations <n>', `${prefix}generations for each search`, wholeNumber)
    .option('--rounds <n>', `${prefix}rounds of retraining`, wholeNumber);
}

async function readRecipe(given: string): Promise<Recipe> {
  const { parseJson, readJson } = await import('../../files/json.js');
  const fix = 'Copy a "recipe" from "aeb result --json".';
  const isInline = given.trimStart().startsWith('{');
  return (isInline ? parseJson('The recipe', given, fix) : await readJson(given, LIMITS.configBytes, fix)) as Recipe;
}

/** Reviewing decides, so it is shown the search split's figures alone. */
function reviewRows({
  challenges,
  rounds,
  reviews,
}: CommonResult): { id: string; decision: string | null; searchFlipRate: number | null; description: string }[] {
  const standing = (rounds.length > 0 ? rounds.flatMap((round) => round.challenges) : challenges).map(
    ({ id, searchFlipRate, description }) => ({
      id,
      decision: reviews.find(({ challenge }) => challenge === id)?.decision ?? null,
      searchFlipRate,
      description,
    }),
  );
  const rejected = reviews.filter(({ decision }) => decision === 'reject');
  return [
    ...standing,
    ...rejected.map(({ challenge: id, decision, description }) => ({
      id,
      decision,
      searchFlipRate: null,
      description,
    })),
  ];
}

export function addChangeCommands(program: Command): void {
  const weights = changeCommand<Weights>(
    program,
    'weights',
    "change the weights of a run's fitness",
    (run, { challenge, diversity, complexity, novelty }) =>
      run.setWeights({ challenge, diversity, complexity, novelty }),
  );
  for (const term of ['challenge', 'diversity', 'complexity', 'novelty'])
    weights.option(`--${term} <weight>`, '0 to 1', share);

  withBudgetFlags(
    changeCommand<Budget>(program, 'budget', "set an open run's limits", (run, { queries, generations, rounds }) =>
      run.setBudget({ queries, generations, rounds }),
    ),
    '',
  );
  withBudgetFlags(
    runCommand<Budget & Flags>(
      program,
      'extend',
      'give a run more to do, even one that has ended, and follow it',
      async (run, flags) => {
        const { queries, generations, rounds } = flags;
        await run.extend({ queries, generations, rounds });
        await follow(run, flags);
      },
    ).option('--detach', 'return at once'),
    'more ',
  );
  changeCommand<{ recipe: string }>(
    program,
    'inject',
    'have the search try a recipe of your own',
    async (run, { recipe }) => run.inject(await readRecipe(recipe)),
  ).requiredOption('--recipe <json>', 'a recipe as JSON, or a file that holds one');
  changeCommand<{ model: string; replace?: string; set?: string[] }>(
    program,
    'target',
    'add a model to an open run, or swap one',
    (run, { model, replace, set }) => (replace ? run.swapTarget(replace, model, set) : run.addTarget(model, set)),
  )
    .requiredOption('--model <file>', 'an ONNX model')
    .option('--replace <name>', 'the target that it takes the place of')
    .option('--set <key=value>', "one of the model's settings, as in mean=0.5; may be repeated", collect);
  changeCommand<{ model: string }>(
    program,
    'swap',
    'give a hardening run a model of your own for its next round',
    async (run, { model }) => {
      await run.swapModel(model);
      return `The next round of ${run.id} goes on with ${model}.`;
    },
  ).requiredOption('--model <file>', 'an ONNX model with the same inputs and outputs');

  runCommand<Flags & { accept?: string[]; reject?: string[]; undecided?: string[]; hold?: boolean; finish?: boolean }>(
    program,
    'review',
    "list a run's challenges, and accept or reject them",
    async (run, flags) => {
      for (const decision of ['undecided', 'accept', 'reject'] as const)
        for (const id of flags[decision] ?? []) await run.review(id, decision, { hold: flags.hold });
      if (flags.finish) await run.finishReview();
      output(flags, reviewRows(await run.result()), (rows) =>
        table([
          ['id', 'decision', 'search flips', ''],
          ...rows.map((row) => [row.id, row.decision ?? '', percent(row.searchFlipRate), row.description]),
        ]),
      );
    },
  )
    .option('--accept <challenge>', "a challenge's id; may be repeated", collect)
    .option('--reject <challenge>', "a challenge's id; may be repeated", collect)
    .option('--undecided <challenge>', 'take back the decision on a challenge; may be repeated', collect)
    .option('--hold', 'keep the run waiting after the last decision')
    .option('--finish', 'let a run go on whose challenges are all decided');
}
