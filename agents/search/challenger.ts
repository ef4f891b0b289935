import type { OperatorSpec } from '../../core/recipes/operator.js';
import { rungsOf } from '../../core/search/racing/rungs.js';
import type { Trial } from '../../core/search/racing/trials.js';
import type { SearchSpace } from '../../core/search/space.js';
import { genomeOf } from '../../core/search/variation/genome.js';
import { range } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import type { EpisodeRunner } from '../episodes/runner.js';
import { proposalPrompt } from '../families/proposal.js';
import { PROGRAM_FAMILY, type Variant } from '../families/task-space.js';
import type { Solver } from '../solvers/solver.js';

/** A proposed program's recipe only says where the run keeps it. */
export const PROGRAM_OPERATOR: OperatorSpec = {
  name: PROGRAM_FAMILY,
  family: PROGRAM_FAMILY,
  parameters: ['round', 'generation', 'slot'].map((name) => ({ name, unit: 'place', min: 0, max: 1e6, integer: true })),
  resembles: [],
};

export interface Proposal {
  /** Null unless the sandbox has verified it. */
  variant: Variant | null;
  /** The program, or what is wrong with the reply. */
  text: string;
  /** The call failed, which is no fault of the challenger's. */
  isUnanswered?: boolean;
}

const PROPOSAL_TOKENS = 600;

export function challengerOf(agent: string): Solver {
  return { name: `${agent} as challenger`, agent, temperature: 1, truncated: 'unscored' };
}

/** Asks a model for programs. It is told how often the solver has got its earlier ones right. */
export function propose(
  runner: EpisodeRunner,
  agent: string,
  earlier: { text: string; successRate: number }[],
  { seed, settings }: SearchSpace,
  generation: number,
): Promise<Proposal[]> {
  const challenger = challengerOf(agent);
  const proposals = range(settings.population).map(async (slot): Promise<Proposal> => {
    const own = deriveSeed(seed, 'proposal', generation, slot);
    const { text, problem } = await runner.ask(
      challenger,
      `proposal ${own}`,
      proposalPrompt(earlier, own),
      PROPOSAL_TOKENS,
    );
    if (problem) return { variant: null, text: `The call failed (${problem}).`, isUnanswered: true };
    const variant = { family: PROGRAM_FAMILY, parameters: {}, proposal: text };
    const task = await runner.task({ ...variant, seed: own });
    return typeof task === 'string' ? { variant: null, text: task } : { variant, text: task.text };
  });
  return Promise.all(proposals);
}

export function trialsOf(proposals: Proposal[], space: SearchSpace, round: number, generation: number): Trial[] {
  return proposals.flatMap(({ variant }, slot) => {
    const recipe = { steps: [{ operator: PROGRAM_FAMILY, parameters: { round, generation, slot } }] };
    const offspring = { ...genomeOf(recipe), id: `${generation}.${slot}`, origin: 'injected' as const, parents: [] };
    return variant ? [{ offspring, from: 0, to: rungsOf(space)[0], repair: false }] : [];
  });
}
