import { isSelected, type Recipe } from '../../core/recipes/recipe.js';
import { joinMeasures, type MeasureValues } from '../../core/result/measures.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import type { Hash } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import type { Differences, MeasuredSample } from '../../domains/domain.js';
import { hasClasses } from '../../tasks/classes.js';
import { taskOf } from '../../tasks/index.js';
import type { Engine } from '../engine.js';
import { slicesOf } from '../loaded/datasets.js';

export interface DomainMeasureJob {
  baseline: Hash;
  /** Null for the clean figures. */
  recipe: Recipe | null;
  samples: number[];
  seed: number;
  minFidelity: number;
}

/** The task's and the domain's own figures for each sample. */
export async function domainMeasures(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  job: DomainMeasureJob,
): Promise<MeasureValues[]> {
  const { recipe, seed, minFidelity } = job;
  const baseline = await engine.baselines.open(job.baseline);
  const { target, donorsOf } = baseline;
  const task = taskOf(target);
  const answersTo = (samples: unknown[]): Promise<unknown[]> => engine.models.answers(target, samples);
  const differences: Differences<unknown> = async (samples, twins) => {
    const predictions = (await answersTo(samples)).map((answer) => task.predict(answer));
    return (await answersTo(twins.map(({ twin }) => twin))).map((answer, i) => {
      const prediction = predictions[twins[i].sample];
      // Two samples without an answer are answered alike.
      return task.predict(answer) !== prediction && !task.judge(answer, task.asTruth(prediction)).passed;
    });
  };
  const predictor = await engine.models.predictor(target);
  const source = await engine.datasets.open(target);
  const parts: MeasureValues[][] = [];
  for (const slice of slicesOf(job.samples, target)) {
    const inputs = await source.inputs(slice, seed, donorsOf, recipe?.steps ?? []);
    const measured = inputs.map(
      ({ sample, label: dataLabel, seed: own }, i): MeasuredSample<unknown> => ({
        clean: sample,
        changed: recipe ? sample : undefined,
        label: hasClasses(baseline) ? baseline.labels[slice[i]] : NO_ANSWER,
        dataLabel,
        seed: own,
      }),
    );
    const selected = range(slice.length).filter((i) => recipe && isSelected(recipe.select, baseline, slice[i]));
    if (recipe && selected.length > 0) {
      const changes = await source.operators.change(
        selected.map((i) => inputs[i]),
        recipe.steps,
      );
      for (const [i, { sample, fidelity }] of changes.entries()) {
        if (fidelity >= minFidelity) measured[selected[i]].changed = sample;
      }
    }
    const ofTask = task.measures?.(
      await answersTo(measured.map(({ clean }) => clean)),
      recipe ? await answersTo(measured.map(({ changed }) => changed)) : undefined,
    );
    const probabilities = (samples: unknown[]): Promise<Float64Array[]> => engine.models.probabilities(target, samples);
    const ofDomain = await predictor.measure?.(measured, probabilities, differences);
    parts.push([...(ofTask ?? []), ...(ofDomain ?? [])]);
  }
  return joinMeasures(parts);
}
