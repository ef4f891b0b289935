import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { count } from '../../core/util/format.js';

export interface Point {
  model: string;
  method: string;
  queries: number;
  mean: number;
  error: number;
}

const COLOURS = ['#c0392b', '#7f8c8d', '#2471a3', '#b9770e', '#1e8449'];

/** Flip rate against queries, a panel for each model, as an SVG file's text. */
export function plotOf(points: Point[]): string {
  const { document } = parseHTML('<!doctype html><html><body></body></html>');
  const methods = [...new Set(points.map(({ method }) => method))];
  const budgets = [...new Set(points.map(({ queries }) => queries))];
  const at = { fx: 'model', x: 'queries', y: 'mean' };
  const legend = methods.map((method, place) =>
    Plot.text([points[0]], {
      fx: 'model',
      frameAnchor: 'bottom-right',
      text: () => `● ${method}`,
      fill: () => method,
      dy: -6 - 14 * (methods.length - 1 - place),
      dx: -110,
      textAnchor: 'start',
    }),
  );
  const svg = Plot.plot({
    document,
    width: 760,
    height: 360,
    marginTop: 44,
    marginBottom: 40,
    fx: { label: null, padding: 0.1 },
    x: { type: 'log', label: 'Queries', ticks: budgets, tickFormat: count, inset: 16 },
    y: { label: 'Held-out flip rate: mean and standard error', zero: true, nice: true, tickFormat: '.0%', grid: true },
    color: { domain: methods, range: COLOURS },
    marks: [
      Plot.ruleX(points, {
        fx: 'model',
        x: 'queries',
        y1: ({ mean, error }: Point) => mean - error,
        y2: ({ mean, error }: Point) => mean + error,
        stroke: 'method',
      }),
      Plot.line(points, { ...at, z: 'method', stroke: 'method', strokeWidth: 2 }),
      Plot.dot(points, { ...at, fill: 'method' }),
      ...legend,
    ],
  });
  svg.setAttribute('style', 'background: white; color: #222; font-size: 11px');
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  return `${svg.outerHTML}\n`;
}
