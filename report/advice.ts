import { hasSliceLimits } from '../core/config/requirements.js';
import type { RunConfig } from '../core/config/schema.js';
import type { RunResult } from '../core/result/schema.js';
import { count, percent } from '../core/util/format.js';
import { decidingCheck } from './checks.js';

function afterFailure({ verdict, unlabelled, runId }: RunResult, { harden }: RunConfig): string {
  if (decidingCheck(verdict)?.name === 'minCleanAccuracy')
    return 'The model misses its limit with no change at all, so look at its training and its preprocessing first.';
  if (harden) return `Narrow what the model meets, or go on retraining with "aeb extend ${runId} --rounds 2".`;
  const data = unlabelled ? 'labelled data, ' : '';
  return `Retrain it against these changes: add ${data}--set data.train=PATH --set harden=true. Or narrow what it meets, and run again.`;
}

function afterInconclusive({ verdict, data, conditions, runId }: RunResult): string {
  const check = decidingCheck(verdict);
  if (verdict.checks.some(({ stoppedEarly }) => stoppedEarly))
    return `"aeb extend ${runId} --queries 1000" takes the run through its whole budget.`;
  if (verdict.samplesNeeded !== null && data) {
    const { samplesNeeded } = verdict;
    const setting = `--set search.confirmSamples=${samplesNeeded}`;
    const size = data.drawnFrom ?? data.samples;
    if (samplesNeeded <= (data.heldOut * size) / data.samples)
      return `Run again with ${setting}; data.test has enough samples to settle it.`;
    const needed = Math.ceil((samplesNeeded * data.samples) / data.heldOut);
    return `To settle it, bring data.test from ${count(size)} to about ${count(needed)} samples, and run again with ${setting}.`;
  }
  if (!check?.measured) return 'Add samples to data.test for each slice that has a limit, and run again.';
  if (check.validShare === null || check.validShare === 1)
    return 'The figure lies so near its limit that more samples will hardly settle it. Treat it as not passed.';
  return conditions?.gate === 'none'
    ? `Only ${percent(check.validShare)} of the changes keep the domain's rules. Narrow that operator's range, or leave it out.`
    : 'The fidelity gate leaves this open. List your own operators and ranges under "conditions", with no search.minFidelity, and no gate applies.';
}

/** What the user would do next, once the run has completed. */
export function nextStepOf(result: RunResult, config: RunConfig): string | null {
  const { verdict, status, runId, conditions } = result;
  if (status !== 'completed') return null;
  if (verdict.outcome === 'fail') return afterFailure(result, config);
  if (verdict.outcome === 'inconclusive') return afterInconclusive(result);
  if (verdict.outcome === 'pass') {
    return result.challenges.length > 0
      ? `Hold later models to it: "aeb export ${runId} --out DIR", then "aeb replay DIR" in CI.`
      : 'Run the same config on each later model.';
  }
  const own = conditions?.preset ? ' "aeb conditions" helps you to state your own conditions.' : '';
  return `For a pass or a fail, set a limit, as with --set require.maxFlipRate=0.1.${own}`;
}

export function notProvenBy(result: RunResult, config: RunConfig): string[] {
  const { verdict, conditions, queries, reviews, unlabelled, perSample } = result;
  if (verdict.outcome !== 'pass' || !conditions) return [];
  const rejected = reviews.filter(({ decision }) => decision === 'reject').length;
  const together = conditions.maxSteps < conditions.operators.length;
  return [
    'It says nothing of changes outside these conditions, or of data unlike data.test.',
    `A search of ${count(queries)} queries can miss a worse recipe${together ? `, and it put at most ${conditions.maxSteps} changes together` : ''}.`,
    conditions.gate !== 'none' &&
      `The search kept gated recipes near a fidelity of ${conditions.minFidelity} or more; harsher ones inside the ranges were not tried.`,
    perSample.length === 0 && 'It does not cover an attacker who picks a change for each sample.',
    config.require && hasSliceLimits(config.require) && 'The search looked for the worst overall, not for each slice.',
    unlabelled && 'A prediction that stays the same may still be wrong.',
    rejected > 0 && `It leaves out what was rejected in review (${rejected}).`,
  ].filter((line) => typeof line === 'string');
}
