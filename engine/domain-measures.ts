import { isSelected, type Recipe } from '../core/recipes/recipe.js';
import { joinMeasures, type MeasureValues } from '../core/result/measures.js';
import type { Hash } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import type { MeasuredSample } from '../domains/domain.js';
import { type Lab, slicesOf } from './lab.js';

export interface MeasureOrder {
  baseline: Hash;
  /** Null for the clean figures. */
  recipe: Recipe | null;
  samples: number[];
  seed: number;
  minFidelity: number;
}

/** The domain's own figures for each sample. */
export async function domainMeasures(lab: Lab, order: MeasureOrder): Promise<MeasureValues[]> {
  const { recipe, seed, minFidelity } = order;
  const baseline = await lab.baseline(order.baseline);
  const { target, labels, donorsOf } = baseline;
  const connection = await lab.connection(target);
  if (!connection.measure) return [];
  const source = await lab.samples(target);
  const parts: MeasureValues[][] = [];
  for (const slice of slicesOf(order.samples, target)) {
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
    parts.push(await connection.measure(measured, (samples) => lab.probabilities(target, samples)));
  }
  return joinMeasures(parts);
}
