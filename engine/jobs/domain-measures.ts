import { isSelected, type Recipe } from '../../core/recipes/recipe.js';
import { joinMeasures, type MeasureValues } from '../../core/result/measures.js';
import type { Hash } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import type { MeasuredSample } from '../../domains/domain.js';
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

/** The domain's own figures for each sample. */
export async function domainMeasures(
  engine: Engine<'models' | 'datasets' | 'baselines'>,
  job: DomainMeasureJob,
): Promise<MeasureValues[]> {
  const { recipe, seed, minFidelity } = job;
  const baseline = await engine.baselines.open(job.baseline);
  const { target, labels, donorsOf } = baseline;
  const connection = await engine.models.predictor(target);
  if (!connection.measure) return [];
  const source = await engine.datasets.open(target);
  const parts: MeasureValues[][] = [];
  for (const slice of slicesOf(job.samples, target)) {
    const inputs = source.inputs(slice, seed, donorsOf);
    const measured = inputs.map(
      ({ sample, label: dataLabel, seed: own }, i): MeasuredSample<unknown> => ({
        clean: sample,
        changed: recipe ? sample : undefined,
        label: labels[slice[i]],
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
    parts.push(await connection.measure(measured, (samples) => engine.models.probabilities(target, samples)));
  }
  return joinMeasures(parts);
}
