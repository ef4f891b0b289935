import { stepGrid } from '../../../core/recipes/grid.js';
import type { RowFacts } from '../../domain.js';
import { textOf } from '../show.js';
import { differs, type TableRow, type TableView } from '../view.js';

/** Of an allowed move. They lie closer near zero, since that is where the smallest change is looked for. */
const MOVES = [0.03, 0.08, 0.15, 0.3, 0.5, 0.75, 1];

export function rowFacts({ fields }: TableView): RowFacts<TableRow> {
  return {
    // A column without options is free text or a key.
    features: (rows) =>
      fields
        .filter((field) => field.kind === 'quantity' || field.options.length > 0)
        .map((field) => ({
          name: field.name,
          values: rows.map((row) => (field.kind === 'quantity' ? row[field.column] : textOf(field, row))),
        })),
    differences: (clean, changed) =>
      fields
        .filter((field) => differs(field, clean, changed))
        .map((field) => ({ column: field.name, from: textOf(field, clean), to: textOf(field, changed) })),
    smallSteps(specs) {
      const names = new Set(specs.map(({ name }) => name));
      const isShifted = (name: string): boolean => names.has(name.replace(/^(noise|round):/, 'shift:'));
      // A shift reaches every value that noise or rounding does.
      return specs
        .filter(({ name }) => !(/^(noise|round):/.test(name) && isShifted(name)))
        .flatMap((spec) => stepGrid(spec, MOVES));
    },
  };
}
