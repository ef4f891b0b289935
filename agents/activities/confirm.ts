import { recipeId } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { flipRateOf, objectiveOf } from '../../core/search/candidate.js';
import { mean, rate } from '../../core/statistics/index.js';
import { asSentence } from '../../core/util/format.js';
import { kinds } from '../../db/kinds.js';
import { getSearch } from '../../db/searches.js';
import { agentKinds } from '../db/kinds.js';
import { typicalFailures } from '../episodes/failures.js';
import { failuresOf, scoredOf, successOf, type TaskResult, tokensOf } from '../episodes/results.js';
import type { EpisodeRunner } from '../episodes/runner.js';
import { describeVariant, specsOf, type TaskSpec } from '../families/task-space.js';
import type { AgentChallenge } from '../result.js';
import { bestVariants, searchSpecs } from '../search/scoring.js';
import { type AgentContext, SHARES } from './context.js';
import { scoringOf } from './search.js';

const LONGEST_PROGRAM_SHOWN = 160;

/** The finalists share one allowance, which an extended search gets anew. */
export async function confirmationAllowance(context: AgentContext, round: number): Promise<number | undefined> {
  const search = searchNames.round(round);
  const { generation } = await getSearch(context.run.db, context.run.runId, search);
  const share = context.perRound(round, SHARES.confirm);
  return (await context.allowance(`${search}/${generation}/confirm`, share))?.tokens;
}

/** Fixes the challenges and their order on the search split. Returns how many there are. */
export async function chooseVariants(context: AgentContext, round: number): Promise<number> {
  const search = searchNames.round(round);
  const { finalists } = await context.results.once(kinds.finalists(search), async () => {
    const { space } = await scoringOf(context, round);
    const { state } = await getSearch(context.run.db, context.run.runId, search);
    await confirmationAllowance(context, round);
    const finalists = bestVariants(state.candidates, space).map((candidate) => ({
      recipe: candidate.recipe,
      family: candidate.recipe.steps[0].operator,
      flipRate: flipRateOf(candidate),
      score: objectiveOf(candidate),
    }));
    return { finalists, queries: 0 };
  });
  return finalists.length;
}

function figuresOf(rows: TaskResult[], solver: number): AgentChallenge['targets'][number] {
  const valid = rate(scoredOf(rows, solver).length, rows.length);
  return { flips: failuresOf(rows, solver), accuracyUnderChange: successOf(rows, solver), valid };
}

/** `rows` are, for each solver, the tasks that count for it. */
export function challengeFigures(
  rows: TaskResult[][],
): Pick<AgentChallenge, 'flipRate' | 'interval' | 'validShare' | 'targets'> {
  const targets = rows.map(figuresOf);
  const overTargets = (key: 'value' | 'low' | 'high'): number | null =>
    mean(targets.flatMap(({ flips }) => flips?.[key] ?? []));
  return {
    flipRate: overTargets('value') ?? 0,
    interval: [overTargets('low') ?? 0, overTargets('high') ?? 1],
    validShare: mean(targets.flatMap(({ valid }) => valid?.value ?? [])) ?? 0,
    targets,
  };
}

async function describe(runner: EpisodeRunner, spec: TaskSpec): Promise<string> {
  const task = spec.proposal === undefined ? null : await runner.task(spec);
  if (task === null || typeof task === 'string') return asSentence([describeVariant(spec)]);
  const text = task.text.replace(/\s+/g, ' ');
  return `Program: ${text.slice(0, LONGEST_PROGRAM_SHOWN)}${text.length > LONGEST_PROGRAM_SHOWN ? '…' : ''}`;
}

/** Plays one finalist on fresh tasks. Nothing is decided by the result. */
export async function confirmVariant(context: AgentContext, round: number, place: number): Promise<void> {
  const search = searchNames.round(round);
  const { results } = context;
  await results.once(agentKinds.confirmation(search, place), async () => {
    const { runner, solvers, space, variantOf } = await scoringOf(context, round);
    const { finalists } = await results.need(kinds.finalists(search));
    const { recipe, family, flipRate: searchFlipRate } = finalists[place];
    const [id, variant] = [recipeId(recipe), await variantOf(recipe)];
    const specs = specsOf(variant, [space.seed, 'held-out', id], context.config.search.confirmSamples);
    const searched = await runner.play(solvers, searchSpecs(variant, space, space.settings.firstSamples ?? 0));
    const allowance = await confirmationAllowance(context, round);
    const rows = await context.play(`the confirmation of round ${round}`, solvers, specs, {
      allowance: allowance && allowance / finalists.length,
      known: Math.max(...searched.map((row) => tokensOf([row]))),
      onProgress: context.showing('confirm', `${search}, confirming on fresh tasks`),
    });
    return {
      rows,
      failures: round === 1 ? await typicalFailures(runner, solvers, rows) : [],
      challenge: {
        id,
        recipe,
        description: await describe(runner, searched[0].spec),
        family,
        families: [family],
        searchFlipRate,
        ...challengeFigures(solvers.map(() => rows)),
      },
    };
  });
}
