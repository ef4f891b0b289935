import { hasSliceLimits } from '../../core/config/requirements.js';
import type { RunConfig } from '../../core/config/schema.js';
import { stepsPerRound } from '../../core/hardening/arms.js';
import { expectedQueries } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import type { Prepared } from '../../db/kinds.js';
import { domainNamed } from '../../domains/index.js';
import { curvePlan } from '../evaluation/curves.js';
import { DIAGNOSIS_COST, isDiagnosed } from '../evaluation/diagnosis/index.js';

// Rough factors from runs on CPUs, in units of one bare query.
const QUERY_WITH_CHANGE = 1.15;
const SEARCH_QUERY = 1.25;
const TRAINING_SAMPLE = 5;
const MEASUREMENTS_PER_FINALIST = 2.5;
/** Most samples flip long before their queries run out. */
const PER_SAMPLE_SHARE = 0.15;
/** The steps of the worst combination, each alone, and a corner or a curve's highest point. */
const FURTHER_CASES = 4;
const SUITE_CASES = 119;
const SECONDS_PER_GENERATION = 0.02;
const QUERIES_PER_GENERATION = 700;
const SECONDS_PER_TRAINER_START = 3;

/** About how long the rest of a prepared run takes on one worker with this many processes. */
export function forecastSeconds(config: RunConfig, prepared: Prepared, space: SearchSpace, processes: number): number {
  const { search, harden, evaluation } = config;
  const { budget, targets, unread: { samples: unread = 0, secondsEach = 0 } = {} } = prepared;
  const data = {
    ...prepared.data,
    search: prepared.data.search + unread / 2,
    heldOut: prepared.data.heldOut + unread / 2,
  };
  const finalistSamples = Math.min(data.search, search.finalistSamples ?? budget.finalistSamples);
  const confirmSamples = Math.min(data.heldOut, search.confirmSamples ?? budget.confirmSamples);
  const arms = harden ? 1 + harden.controls.length : 0;
  const evaluated = evaluation ? targets.length + arms : 0;
  const confirmed = targets.length * (search.control ? 2 : 1) + (harden?.rounds ?? 0);
  const searchQueries = expectedQueries(space) * ((search.control ? 2 : 1) + (harden?.rounds ?? 0) + evaluated);

  let changed =
    search.finalists *
    (confirmed * confirmSamples + (confirmed + evaluated) * finalistSamples * MEASUREMENTS_PER_FINALIST);
  const { sweeps, samples: curveSamples } = curvePlan(config, prepared, space);
  const points = sweeps.flatMap((sweep) => sweep.points).length;
  const further = FURTHER_CASES + (config.require && hasSliceLimits(config.require) ? 1.5 * sweeps.length : 0);
  changed += (targets.length + Number(Boolean(harden))) * (points * curveSamples + further * confirmSamples);
  if (isDiagnosed(config)) changed += DIAGNOSIS_COST * expectedQueries(space) * (harden ? 2 : 1);
  if (search.mode === 'per-sample') {
    const samples = Math.min(data.heldOut, search.huntSamples ?? budget.evaluationSamples);
    changed += targets.length * samples * search.queriesPerSample * PER_SAMPLE_SHARE;
  }
  if (evaluation) {
    const domain = domainNamed(config.domain);
    const suite =
      evaluation.corruptions && domain.change.outsideSuite
        ? SUITE_CASES * Math.min(data.heldOut, evaluation.samples ?? budget.evaluationSamples)
        : 0;
    const attack = domain.change.attack
      ? (evaluation.attackSamples ?? budget.attackSamples) * (evaluation.attackQueries / 2)
      : 0;
    changed +=
      evaluated *
      (suite + attack + search.finalists * ((harden ? 2.5 : 1) * confirmSamples + evaluated * finalistSamples));
    if (arms > 1) changed += arms * 2.5 * search.finalists * 2 * finalistSamples;
  }
  const trained = harden ? arms * harden.rounds * stepsPerRound(harden, data.train) * harden.batchSize : 0;
  const work =
    unread * targets.length + searchQueries * SEARCH_QUERY + changed * QUERY_WITH_CHANGE + trained * TRAINING_SAMPLE;
  const trainerStarts = harden ? 1 + arms * harden.rounds : 0;
  const overhead =
    (searchQueries / QUERIES_PER_GENERATION) * SECONDS_PER_GENERATION + trainerStarts * SECONDS_PER_TRAINER_START;
  return (work * prepared.secondsPerQuery) / processes + overhead + unread * secondsEach;
}
