import type { RunContext } from '../../activities/context.js';
import { sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { agentConfigOf } from '../config.js';
import { spendingOf } from '../db/episodes.js';
import { agentKinds } from '../db/kinds.js';

/** The share of what is left of `budget.tokens` that each stage may take, so that the last ones still get some. */
export const SHARES = { survey: 0.35, maps: 0.2, search: 0.6, confirm: 0.9, adapt: 0.9 };

/**
 * So many tokens are a stage's, and so many were spent before it; undefined without a budget. It is stored when the
 * stage begins, so a stage that is begun again stops where it would have.
 */
export async function allowanceOf(
  { config, results, db, runId }: RunContext,
  stage: string,
  share: number,
): Promise<{ tokens: number; spent: number } | undefined> {
  const { tokens: budget } = agentConfigOf(config).budget;
  if (budget === undefined) return undefined;
  return results.once(agentKinds.allowance(stage), async () => {
    const spent = sum((await spendingOf(db, runId)).map(({ tokens }) => tokens));
    return { tokens: Math.floor(Math.max(0, budget - spent) * share), spent };
  });
}

/** This round's part of a share, where further rounds need theirs. */
export function perRound({ config }: RunContext, round: number, share: number): number {
  return config.harden ? share / (1 + 1.5 * Math.max(0, config.harden.rounds + 1 - round)) : share;
}

export async function noteCut(context: RunContext, what: string): Promise<void> {
  const { tokens = 0 } = agentConfigOf(context.config).budget;
  await context.note(
    `The budget of ${count(tokens)} tokens cut short ${what}. Raise budget.tokens for more.`,
    'warning',
  );
}
