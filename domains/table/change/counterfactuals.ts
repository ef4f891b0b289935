import type { MeasureValues } from '../../../core/result/measures.js';
import { counterfactualName } from '../../../core/samples/subgroups.js';
import type { Differences, MeasuredSample } from '../../domain.js';
import { differs, type TableRow, type TableView, withCells } from '../view.js';

/** For each group column that the model takes: whether a row's prediction changes with that column alone. */
export async function counterfactualFlips(
  view: TableView,
  samples: MeasuredSample<TableRow>[],
  differences: Differences<TableRow>,
): Promise<MeasureValues[]> {
  if (view.probes.length === 0) return [];
  const rows = samples.map(({ clean, changed = clean }) => changed);
  const measures: MeasureValues[] = [];
  for (const probe of view.probes) {
    const field = view.fields[probe.field];
    const twins = rows.flatMap((row, sample) =>
      probe.values
        .map((cells) => ({ sample, twin: withCells(row, field, cells) }))
        .filter(({ twin }) => differs(field, row, twin)),
    );
    const values = rows.map(() => 0);
    for (const [i, isOther] of (await differences(rows, twins)).entries()) if (isOther) values[twins[i].sample] = 1;
    measures.push({ name: counterfactualName(probe.name), unit: 'share', values });
  }
  return measures;
}
