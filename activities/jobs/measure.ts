import { range, sum } from '../../core/collections.js';
import type { SearchSpace, Tally } from '../../core/evolution/candidate.js';
import { repairToGate } from '../../core/evolution/repair.js';
import type { Trial, TrialResult } from '../../core/evolution/search.js';
import { flipsOf, type Outcomes, queriesOf } from '../../core/outcomes.js';
import { isSelected, type Recipe } from '../../core/recipe.js';
import { argmax } from '../../core/scores.js';
import { type Baseline, type Hash, isRight } from '../../core/target.js';
import { type Lab, slicesOf } from './lab.js';

export interface Measurement {
  baselines: Hash[];
  recipe: Recipe;
  samples: number[];
  /** The run's seed. */
  seed: number;
  minFidelity: number;
  /** A sample that is wrong when clean cannot flip, so only an exported collection needs it queried. */
  includeWrong: boolean;
}

export interface Measured {
  /** One for each target. */
  outcomes: Outcomes[];
  pressure: number;
}

/** Coarse enough that the last bits of a model's arithmetic do not steer the search. */
const PRESSURE_STEPS = 256;

/** Applies a recipe and queries the targets on its valid changes. Targets that share a view share the changes. */
export async function measure(lab: Lab, measurement: Measurement): Promise<Measured> {
  const { recipe, samples, seed, minFidelity, includeWrong } = measurement;
  const baselines = await Promise.all(measurement.baselines.map((hash) => lab.baseline(hash)));
  const blank = (): null[] => samples.map(() => null);
  const outcomes = baselines.map((): Outcomes => ({ samples, fidelities: blank(), predictions: blank() }));
  const selects = ({ labels, margins }: Baseline, place: number): boolean =>
    isSelected(recipe.select, labels[samples[place]], margins[samples[place]]);
  const wants = (baseline: Baseline, place: number): boolean =>
    selects(baseline, place) && (includeWrong || isRight(baseline, samples[place]));
  let pressure = 0;

  for (const dataset of new Set(baselines.map(({ target }) => target.dataset))) {
    const sharing = baselines.filter(({ target }) => target.dataset === dataset);
    const source = await lab.samples(sharing[0].target);
    const wanted = range(samples.length).filter((place) => sharing.some((baseline) => wants(baseline, place)));
    for (const places of slicesOf(wanted, sharing[0].target)) {
      const inputs = source.inputs(
        places.map((place) => samples[place]),
        seed,
        sharing[0].donorsOf,
      );
      const changed = (await source.operators.change(inputs, recipe.steps)).map((each, i) => ({
        ...each,
        place: places[i],
      }));
      for (const [target, baseline] of baselines.entries()) {
        if (!sharing.includes(baseline)) continue;
        const own = changed.filter(({ place }) => wants(baseline, place));
        for (const { place, fidelity } of own) outcomes[target].fidelities[place] = fidelity;
        const valid = own.filter(({ fidelity }) => fidelity >= minFidelity);
        const rows = await lab.probabilities(
          baseline.target,
          valid.map(({ sample }) => sample),
        );
        valid.forEach(({ place }, i) => {
          outcomes[target].predictions[place] = argmax(rows[i]);
          pressure += Math.round((1 - rows[i][baseline.labels[samples[place]]] || 0) * PRESSURE_STEPS) / PRESSURE_STEPS;
        });
      }
    }
  }
  return { outcomes, pressure };
}

export interface TrialOrder {
  trial: Trial;
  baselines: Hash[];
  /** The trial's stretch of the search samples. */
  samples: number[];
  seed: number;
  minFidelity: number;
  operators: SearchSpace['operators'];
}

const REPAIR_SAMPLES = 16;

function tallyOf({ outcomes, pressure }: Measured, baselines: Baseline[], from: number): Tally {
  const flips = outcomes.map((each, target) => flipsOf(each, baselines[target]));
  const validFidelities = outcomes.flatMap(({ fidelities, predictions }) =>
    fidelities.map((fidelity, i) => (predictions[i] === null ? 0 : (fidelity ?? 0))),
  );
  return {
    samples: outcomes[0].samples.length,
    queries: sum(outcomes.map(queriesOf)),
    eligible: flips.map(({ eligible }) => sum(eligible)),
    flips: flips.map(({ hits }) => sum(hits)),
    pressure,
    fidelity: sum(validFidelities),
    failures: flips.flatMap(({ hits }, target) =>
      hits.flatMap((hit, i): Tally['failures'] =>
        hit ? [[from + i, target, outcomes[target].predictions[i] ?? -1]] : [],
      ),
    ),
  };
}

export async function runTrial(lab: Lab, order: TrialOrder): Promise<TrialResult> {
  const { trial, samples, seed, minFidelity } = order;
  const baselines = await Promise.all(order.baselines.map((hash) => lab.baseline(hash)));
  let { recipe } = trial.offspring;
  if (trial.repair) {
    const source = await lab.samples(baselines[0].target);
    const inputs = source.inputs(samples.slice(0, REPAIR_SAMPLES), seed, baselines[0].donorsOf);
    recipe = await repairToGate(trial.offspring, order.operators, minFidelity, async ({ steps }) =>
      (await source.operators.change(inputs, steps)).map(({ fidelity }) => fidelity),
    );
  }
  const measured = await measure(lab, {
    baselines: order.baselines,
    recipe,
    samples,
    seed,
    minFidelity,
    includeWrong: false,
  });
  return { recipe, tally: tallyOf(measured, baselines, trial.from) };
}
