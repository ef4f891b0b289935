import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import type { Challenge, RoundResult } from '../../core/result/schema.js';
import type { Curve } from '../../core/result/sign-off.js';
import type { GenerationSummary } from '../../core/search/scheduler.js';
import type { Estimate } from '../../core/statistics/index.js';
import { count } from '../../core/util/format.js';
import type { SearchMap } from '../content.js';
import { Html, html } from '../html.js';

const COLOURS = { flip: 'var(--flip)', blue: 'var(--blue)', soft: 'var(--soft)' };
type Colour = keyof typeof COLOURS;

/** A search of days has more generations than a plot has pixels. */
const MOST_POINTS = 400;

type Point = Curve['points'][number];
const LONGEST_UNIT = 40;

const cut = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** From zero, so that no difference looks larger than it is, and up to a round figure above the highest rate. */
function rateScale(rates: number[], label = 'Flip rate'): Plot.ScaleOptions {
  const top = [0.1, 0.25, 0.5].find((limit) => rates.every((rate) => rate <= limit)) ?? 1;
  return { label, domain: [0, top], tickFormat: '.0%', ticks: 5, grid: true };
}

function drawn(description: string, options: Plot.PlotOptions, legend: [Colour, string][] = []): Html {
  const { document } = parseHTML('<!doctype html><html><body></body></html>');
  const frame = { width: 440, height: 290, marginLeft: 42, marginTop: 28, marginBottom: 40 };
  const svg = Plot.plot({ document, className: 'plot', ariaLabel: description, ...frame, ...options });
  // The page's policy allows its own style sheet only.
  svg.querySelector('style')?.remove();
  svg.setAttribute('role', 'img');
  const keys = legend.map(([colour, name]) => html`<span><span class="${colour}">●</span> ${name}</span>`);
  return html`${new Html(svg.outerHTML)}${keys.length > 0 && html`<p class="legend">${keys}</p>`}`;
}

export function fidelityPlot(tried: SearchMap['tried'], challenges: Challenge[], minFidelity: number): Html {
  const confirmed = challenges.map(({ flipRate, interval: [low, high], targets }, place) => {
    const fidelities = targets.flatMap(({ meanFidelity }) => meanFidelity ?? []);
    const fidelity = fidelities.reduce((total, value) => total + value / fidelities.length, 0) || null;
    return { flipRate, low, high, fidelity, place: String(place + 1) };
  });
  // Of challenges that lie on top of each other, only the first is numbered.
  const numbered = confirmed.filter(({ flipRate, fidelity }, i) =>
    confirmed
      .slice(0, i)
      .every(
        (earlier) =>
          Math.abs(earlier.flipRate - flipRate) > 0.045 ||
          Math.abs((earlier.fidelity ?? 0) - (fidelity ?? 0)) > 0.05 * (1 - minFidelity),
      ),
  );
  const least = Math.min(minFidelity, 0.99, ...[...tried, ...confirmed].map(({ fidelity }) => fidelity ?? 1));
  const at = { x: 'fidelity', y: 'flipRate' };
  return drawn(
    'Flip rate against fidelity',
    {
      x: { label: 'Mean fidelity of the valid changes', domain: [least, 1], ticks: 5 },
      y: rateScale([...tried.map(({ flipRate }) => flipRate), ...confirmed.map(({ high }) => high)]),
      r: { range: [0, 4] },
      marks: [
        Plot.dot(tried, { ...at, r: ({ samples }) => samples ** 0.6, fill: COLOURS.blue, fillOpacity: 0.22 }),
        Plot.ruleX(confirmed, { x: 'fidelity', y1: 'low', y2: 'high', stroke: COLOURS.flip }),
        Plot.dot(confirmed, { ...at, r: 4.5, fill: COLOURS.flip, stroke: 'var(--card)' }),
        Plot.text(numbered, { ...at, text: 'place', dx: 11, dy: -5, fill: 'var(--ink)', stroke: 'var(--card)' }),
      ],
    },
    [
      ['blue', 'recipes tried (search split)'],
      ['flip', 'challenges (held-out)'],
    ],
  );
}

export function progressPlot(searches: { name: string; colour: Colour; history: GenerationSummary[] }[]): Html {
  const marks = searches.flatMap(({ colour, history }) => {
    const step = Math.ceil(history.length / MOST_POINTS);
    const points = history.filter((_, i) => i % step === 0 || i === history.length - 1);
    const at = { x: 'queries', y: 'bestFlipRate' };
    return [
      Plot.line(points, { ...at, stroke: COLOURS[colour], strokeWidth: 2, curve: 'step-after' }),
      Plot.dot(points.slice(-1), { ...at, fill: COLOURS[colour] }),
    ];
  });
  const rates = searches.flatMap(({ history }) => history.map(({ bestFlipRate }) => bestFlipRate));
  return drawn(
    "The leading recipe's flip rate against the queries spent",
    { x: { label: 'Queries', zero: true, ticks: 5, tickFormat: count }, y: rateScale(rates), marks },
    searches.map(({ colour, name }) => [colour, name]),
  );
}

export function roundsPlot(rounds: RoundResult[]): Html {
  const found = rounds.flatMap(({ round, challenges: [first] }) =>
    first ? [{ round, value: first.flipRate, low: first.interval[0], high: first.interval[1] }] : [],
  );
  const after = rounds.flatMap(({ round, training }) =>
    training?.after?.flips ? [{ round, ...training.after.flips }] : [],
  );
  const series = (points: typeof found, colour: string, dx: number): Plot.Markish[] => [
    Plot.line(points, { x: 'round', y: 'value', stroke: colour, strokeOpacity: 0.5, dx }),
    Plot.ruleX(points, { x: 'round', y1: 'low', y2: 'high', stroke: colour, dx }),
    Plot.dot(points, { x: 'round', y: 'value', fill: colour, r: 4, dx }),
  ];
  const ticks = rounds.map(({ round }) => round).filter((_, i) => i % Math.ceil(rounds.length / 10) === 0);
  return drawn(
    "Each round's first challenge, before and after retraining",
    {
      x: { label: 'Round', domain: [0.6, rounds.length + 0.4], ticks, tickFormat: 'd' },
      y: rateScale([...found, ...after].map(({ high }) => high)),
      marks: [...series(found, COLOURS.flip, -3), ...series(after, COLOURS.blue, 3)],
    },
    [
      ['flip', 'as found'],
      ['blue', 'after retraining'],
    ],
  );
}

/** `top` is the highest rate that the scale has to hold. `other` is the same curve of another model. */
export function curvePlot(curve: Curve, other: Curve | undefined, rateName: string, top: number): Html {
  const at = { x: 'value', y: 'flipRate' };
  const bounds = { x: 'value', y1: ({ interval }: Point) => interval[0], y2: ({ interval }: Point) => interval[1] };
  const series = ({ points }: Curve, colour: string): Plot.Markish[] => [
    points.length > 1
      ? Plot.areaY(points, { ...bounds, fill: colour, fillOpacity: 0.13 })
      : Plot.ruleX(points, { ...bounds, stroke: colour }),
    Plot.line(points, { ...at, stroke: colour, strokeWidth: 2 }),
    Plot.dot(points, { ...at, fill: colour, r: 2.5 }),
  ];
  const { operator, parameter, unit, limit, breakingPoint } = curve;
  return drawn(
    `${rateName} against the strength of ${operator}`,
    {
      width: 300,
      height: 190,
      marginTop: 22,
      marginBottom: 36,
      x: parameter === null ? { axis: null } : { label: unit && cut(unit, LONGEST_UNIT), ticks: 5, labelArrow: 'none' },
      y: { ...rateScale([top], rateName), labelArrow: 'none' },
      marks: [
        Plot.ruleY([limit], { stroke: 'var(--ink)', strokeDasharray: '4 3' }),
        ...(other ? series(other, COLOURS.soft) : []),
        ...series(curve, COLOURS.flip),
        Plot.ruleX(breakingPoint === null || parameter === null ? [] : [breakingPoint], { stroke: 'var(--ink)' }),
      ],
    },
    other
      ? [
          ['flip', curve.model],
          ['soft', other.model],
        ]
      : [],
  );
}

const LONGEST_TICK = 23;

export function intervalPlot(label: string, rows: (Estimate & { name: string; isHardened: boolean })[]): Html {
  const placed = rows.map((row, place) => ({ ...row, place, colour: row.isHardened ? COLOURS.flip : COLOURS.soft }));
  const tick = (place: number): string => cut(rows[place].name, LONGEST_TICK);
  return drawn(label, {
    height: 50 + 30 * rows.length,
    marginLeft: 150,
    marginTop: 6,
    x: rateScale(
      rows.map(({ high }) => high),
      label,
    ),
    y: { type: 'point', label: null, tickSize: 0, tickFormat: tick },
    color: { type: 'identity' },
    marks: [
      Plot.ruleY(placed, { y: 'place', x1: 'low', x2: 'high', stroke: 'colour', strokeWidth: 2 }),
      Plot.dot(placed, { y: 'place', x: 'value', fill: 'colour', r: 5 }),
    ],
  });
}
