import { Random } from '../../../core/util/random.js';
import { isTopClass } from '../../../tasks/classification/index.js';
import type { Attack } from '../../domain.js';
import {
  type Cell,
  columnsOf,
  differs,
  type Field,
  mutableFields,
  type TableRow,
  type TableView,
  withCells,
} from '../view.js';
import { type Gate, IMPLAUSIBLE } from './gate.js';
import { nearestAllowed } from './recording-errors.js';

const PROPOSALS = 20;

/** The best row so far with one field drawn anew. Where that is one too many, another gets its clean value back. */
function propose(view: TableView, fields: Field[], clean: TableRow, best: TableRow, random: Random): TableRow {
  const field = random.pick(fields);
  const others = fields.filter((other) => other !== field && differs(other, clean, best));
  const undone = others.length >= view.maxColumns ? random.pick(others) : null;
  const restored = (other: Field): Cell[] => columnsOf(other).map((column) => clean[column]);
  const start = undone ? withCells(best, undone, restored(undone)) : best;
  if (field.kind === 'choice') return withCells(start, field, random.pick(field.options).cells);
  const value = clean[field.column];
  if (typeof value !== 'number') return start;
  // Half of the draws lie past the allowed move, and so end at its edge.
  const wanted = value + random.between(-2, 2) * view.maxMove * field.sd;
  return withCells(start, field, [nearestAllowed(field, value, wanted, view.maxMove)]);
}

/** For each row on its own, keeps every valid change of one field that lowers the true class's probability. */
export function hillClimbing(view: TableView, gate: Gate, minFidelity: number, queries: number): Attack<TableRow> {
  const fields = mutableFields(view);
  return {
    name: `Hill climbing within the gate, ${queries} queries a row`,
    async run(samples, logProbabilities) {
      const climbers = samples.map((each) => ({
        ...each,
        random: new Random(each.seed, 'climb'),
        best: each.sample,
        score: Number.POSITIVE_INFINITY,
        queries: 0,
        broken: false,
      }));
      for (let turn = 0; turn < queries; turn++) {
        const tries = climbers.flatMap((climber) => {
          for (let i = 0; i < PROPOSALS && !climber.broken; i++) {
            const row = propose(view, fields, climber.sample, climber.best, climber.random);
            const isNew = fields.some((field) => differs(field, row, climber.best));
            const fidelity = isNew ? gate(climber.sample, row) : 0;
            if (fidelity > IMPLAUSIBLE && fidelity >= minFidelity) return [{ climber, row }];
          }
          return [];
        });
        if (tries.length === 0) break;
        const scores = await logProbabilities(tries.map(({ row }) => row));
        for (const [i, { climber, row }] of tries.entries()) {
          climber.queries++;
          climber.broken = !isTopClass(scores[i], climber.label);
          const score = scores[i][climber.label];
          if (climber.broken || score <= climber.score) Object.assign(climber, { best: row, score });
        }
      }
      return climbers.map(({ broken, queries }) => ({ broken, queries }));
    },
  };
}
