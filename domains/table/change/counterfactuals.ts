import type { MeasureValues } from '../../../core/result/measures.js';
import { argmax } from '../../../core/samples/scores.js';
import { counterfactualName } from '../../../core/samples/subgroups.js';
import type { MeasuredSample } from '../../domain.js';
import { differs, type TableRow, type TableView, withCells } from '../view.js';

/** For each group column that the model takes: whether a row's prediction changes with that column alone. */
export async function counterfactualFlips(
  view: TableView,
  samples: MeasuredSample<TableRow>[],
  probabilities: (rows: TableRow[]) => Promise<Float64Array[]>,
): Promise<MeasureValues[]> {
  if (view.probes.length === 0) return [];
  const rows = samples.map(({ clean, changed = clean }) => changed);
  const predictions = (await probabilities(rows)).map(argmax);
  const measures: MeasureValues[] = [];
  for (const probe of view.probes) {
    const field = view.fields[probe.field];
    const twins = rows.flatMap((row, sample) =>
      probe.values
        .map((cells) => ({ sample, twin: withCells(row, field, cells) }))
        .filter(({ twin }) => differs(field, row, twin)),
    );
    const values = rows.map(() => 0);
    for (const [i, scores] of (await probabilities(twins.map(({ twin }) => twin))).entries()) {
      if (argmax(scores) !== predictions[twins[i].sample]) values[twins[i].sample] = 1;
    }
    measures.push({ name: counterfactualName(probe.name), unit: 'share', values });
  }
  return measures;
}
