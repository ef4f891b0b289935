import { isDeepStrictEqual } from 'node:util';
import { isSelected, type Recipe } from '../../core/recipes/recipe.js';
import type { Outcomes } from '../../core/samples/outcomes.js';
import { type Baseline, canFlip, type Hash, passesClean } from '../../core/samples/target.js';
import { countsOf, type Measured } from '../../core/search/racing/counts.js';
import type { Trial, TrialResult } from '../../core/search/racing/trials.js';
import type { SearchSpace } from '../../core/search/space.js';
import { REPAIR_SAMPLES, repairToGate } from '../../core/search/variation/repair.js';
import { range } from '../../core/util/arrays.js';
import { together } from '../../core/util/together.js';
import type { Changed } from '../../domains/operators.js';
import { taskOf } from '../../tasks/index.js';
import { truthAfter } from '../../tasks/judge.js';
import type { Engine } from '../engine.js';
import { slicesOf } from '../loaded/datasets.js';

export interface Measurement {
  baselines: Hash[];
  recipe: Recipe;
  samples: number[];
  /** The run's seed. */
  seed: number;
  minFidelity: number;
  /** A sample that is wrong when clean cannot flip, so only an exported collection needs it queried. */
  includeWrong: boolean;
  /** Spares the query for a sample that comes out equal to itself, as at the start of a curve. It then has no margin. */
  skipsUnchanged?: boolean;
}

type Judged = Outcomes & Required<Pick<Outcomes, 'passed'>>;

/** Coarse enough that the last bits of a model's arithmetic do not steer the search. */
const CONFIDENCE_LEVELS = 256;

/** Applies a recipe and queries the targets on its valid changes. Targets that share a view share the changes. */
export async function measure(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  measurement: Measurement,
): Promise<Measured> {
  const { recipe, samples, seed, minFidelity, includeWrong } = measurement;
  const baselines = await Promise.all(measurement.baselines.map((hash) => engine.baselines.open(hash)));
  const blank = (): null[] => samples.map(() => null);
  const outcomes = baselines.map(
    ({ parts }): Judged => ({
      samples,
      fidelities: blank(),
      predictions: blank(),
      passed: blank(),
      ...(parts && { parts: blank() }),
    }),
  );
  const margins = baselines.map((): (number | null)[] => blank());
  const wants = (baseline: Baseline, place: number): boolean =>
    isSelected(recipe.select, baseline, samples[place]) && (includeWrong || canFlip(baseline, samples[place]));
  const mayMatch = ({ geometry }: Changed<unknown>): boolean =>
    Boolean(measurement.skipsUnchanged) && !(geometry && taskOf(baselines[0].target).move);
  let confidenceLost = 0;

  for (const dataset of new Set(baselines.map(({ target }) => target.dataset))) {
    const sharing = baselines.filter(({ target }) => target.dataset === dataset);
    const source = await engine.datasets.open(sharing[0].target);
    const wanted = range(samples.length).filter((place) => sharing.some((baseline) => wants(baseline, place)));
    for (const places of slicesOf(wanted, sharing[0].target)) {
      const inputs = await source.inputs(
        places.map((place) => samples[place]),
        seed,
        sharing[0].donorsOf,
        recipe.steps,
      );
      const changed = (await source.operators.change(inputs, recipe.steps)).map((each, i) => ({
        ...each,
        place: places[i],
        isUntouched:
          each.sample === inputs[i].sample || (mayMatch(each) && isDeepStrictEqual(each.sample, inputs[i].sample)),
      }));
      for (const [target, baseline] of baselines.entries()) {
        if (!sharing.includes(baseline)) continue;
        const own = changed.filter(({ place }) => wants(baseline, place));
        for (const { place, fidelity } of own) outcomes[target].fidelities[place] = fidelity;
        const valid = own.filter(({ fidelity }) => fidelity >= minFidelity);
        for (const { place } of valid.filter(({ isUntouched }) => isUntouched)) {
          outcomes[target].predictions[place] = baseline.predictions[samples[place]];
          outcomes[target].passed[place] = passesClean(baseline, samples[place]);
          outcomes[target].untouched = (outcomes[target].untouched ?? 0) + 1;
        }
        const queried = valid.filter(({ isUntouched }) => !isUntouched);
        const task = taskOf(baseline.target);
        const answers = await engine.models.answers(
          baseline.target,
          queried.map(({ sample }) => sample),
        );
        queried.forEach(({ place, geometry }, i) => {
          const truth = truthAfter(task, baseline, samples[place], geometry);
          const { passed, margin, error, parts = null } = task.judge(answers[i], truth);
          outcomes[target].predictions[place] = task.predict(answers[i], truth);
          outcomes[target].parts?.splice(place, 1, parts);
          outcomes[target].passed[place] = passed;
          margins[target][place] = margin;
          confidenceLost += Math.round(error * CONFIDENCE_LEVELS) / CONFIDENCE_LEVELS;
        });
      }
    }
  }
  return { outcomes, confidenceLost, margins };
}

export interface TrialJob {
  trial: Trial;
  baselines: Hash[];
  /** The trial's part of the search samples. */
  samples: number[];
  seed: number;
  minFidelity: number;
  operators: SearchSpace['operators'];
}

export async function runTrial(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  job: TrialJob,
): Promise<TrialResult> {
  const { trial, samples, seed, minFidelity } = job;
  const baselines = await Promise.all(job.baselines.map((hash) => engine.baselines.open(hash)));
  let { recipe } = trial.offspring;
  if (trial.repair) {
    const source = await engine.datasets.open(baselines[0].target);
    const inputs = await source.inputs(samples.slice(0, REPAIR_SAMPLES), seed, baselines[0].donorsOf, recipe.steps);
    recipe = await repairToGate(trial.offspring, job.operators, minFidelity, async ({ steps }) =>
      (await source.operators.change(inputs, steps)).map(({ fidelity }) => fidelity),
    );
  }
  const queried = trial.targets ?? range(baselines.length);
  const measured = await measure(engine, {
    baselines: queried.map((target) => job.baselines[target]),
    recipe,
    samples,
    seed,
    minFidelity,
    includeWrong: false,
  });
  return { recipe, counts: countsOf(measured, baselines, trial) };
}

export interface Scored {
  results: TrialResult[];
  /** CPU time, which other work on the machine does not lengthen, and the wait for any model outside the process. */
  seconds: number;
}

/** Several trials in one job, since a small trial takes little longer than its way to a process and back. */
export async function runTrials(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  jobs: TrialJob[],
): Promise<Scored> {
  // Loading comes once, and says nothing of what the next generation will take.
  for (const hash of jobs[0]?.baselines ?? []) {
    const { target } = await engine.baselines.open(hash);
    await Promise.all([engine.datasets.open(target), engine.models.predictor(target)]);
  }
  const [before, waited] = [process.cpuUsage(), engine.models.secondsElsewhere];
  // Side by side, all their changes are made while that code is in the CPU's cache, and small trials fill a batch.
  const results = await together(jobs.map((job) => runTrial(engine, job)));
  const { user, system } = process.cpuUsage(before);
  return { results, seconds: (user + system) / 1e6 + engine.models.secondsElsewhere - waited };
}
