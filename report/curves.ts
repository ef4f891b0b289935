import { isMeasured } from '../core/recipes/gate.js';
import type { RunResult } from '../core/result/schema.js';
import type { Curve } from '../core/result/sign-off.js';
import { ranked } from '../core/util/arrays.js';
import { count, percent, percentWithInterval } from '../core/util/format.js';
import { breakingPointOf, USUAL_LIMIT } from '../core/verdict/curves.js';
import type { RunRecord } from './record.js';
import type { Table } from './tables.js';
import { tableOf } from './tables.js';
import { wordsOf } from './words.js';

export function curvesOf({ sweeps, prepared, run }: RunRecord, modelNames: string[]): Curve[] {
  const limit = run.request.config.require?.maxFlipRate ?? USUAL_LIMIT;
  return modelNames.flatMap((model, place) =>
    sweeps.flatMap(({ operator, parameter, points: planned, figures }) => {
      if (!figures[place]) return [];
      const points = planned.flatMap(({ value }, i): Curve['points'] => {
        const { flips, valid } = figures[place][i];
        if (!flips) return [];
        const { value: flipRate, low, high, total: samples } = flips;
        return [{ value, flipRate, interval: [low, high], samples, validShare: valid?.value ?? 0 }];
      });
      const synthetic = prepared?.operators.find(({ name }) => name === operator)?.synthetic ?? false;
      const breakingPoint = breakingPointOf(parameter, points, limit);
      const axis = { parameter: parameter?.name ?? null, unit: parameter?.unit ?? null };
      return points.length > 0 ? [{ model, operator, ...axis, synthetic, points, limit, breakingPoint }] : [];
    }),
  );
}

function highestPoint({ points }: Curve): Curve['points'][number] {
  return ranked(points, ({ flipRate }) => flipRate)[0];
}

export function curveTitle({ operator, parameter }: Curve): string {
  return parameter === null ? operator : `${operator} ${parameter}`;
}

/** One model's curves, the most harmful first, and synthetic operators after the others. */
export function curvesFor({ curves }: RunResult, model: string | null): Curve[] {
  const own = curves.filter((curve) => curve.model === model);
  return ranked(own, (curve) => highestPoint(curve).flipRate - 2 * Number(curve.synthetic));
}

/** Where it breaks, or why that is not known. */
export function describeBreak({ breakingPoint, parameter, unit, points, limit }: Curve): string {
  if (breakingPoint !== null) return parameter === null ? 'whenever it applies' : `${breakingPoint} (${unit})`;
  if (points.some(({ validShare }) => !isMeasured({ value: validShare })))
    return 'not measured: most changes break a rule';
  return points.every(({ interval }) => interval[1] <= limit) ? 'none in range' : 'none seen, within noise';
}

export function curveTable(result: RunResult): Table {
  const curves = curvesFor(result, result.verdict.model);
  return tableOf(curves, {
    Operator: (curve) => `${curveTitle(curve)}${curve.synthetic ? ' (synthetic)' : ''}`,
    [`Breaking point (${percent(curves[0]?.limit ?? USUAL_LIMIT)})`]: describeBreak,
    [`${wordsOf(result).flipRate}, at most`]: (curve) => {
      const { flipRate: value, interval } = highestPoint(curve);
      return percentWithInterval({ value, low: interval[0], high: interval[1] });
    },
    At: (curve) => (curve.parameter === null ? '' : String(highestPoint(curve).value)),
  });
}

/** As in "up to 300". A point that was settled early has fewer than the others. */
export function samplesAPoint(curves: Curve[]): string {
  const sizes = curves.flatMap(({ points }) => points.map(({ samples }) => samples));
  return `${new Set(sizes).size > 1 ? 'up to ' : ''}${count(Math.max(...sizes))}`;
}
