import type { Hash } from '../../../core/samples/target.js';
import { range, ranked, sum, tally } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import type { Resources } from '../../domain.js';
import { type Field, optionOf, type TableRow, type TableView } from '../view.js';

/** What real rows look like. A row is held as a point, with one coordinate for each field. */
export interface RealRows {
  points: (number | null)[][];
  /** Each point is the average of so many like rows, and is none of them. In runs of the first release, they are rows. */
  rowsPerPoint?: number;
  /** The squared distance within which 95% of real rows have a neighbour among the points. */
  reach: number;
  /** Pairs of values that real rows all but never have together, as `field=coordinate field=coordinate`. */
  absentPairs: string[];
  /** For each rare value, as `field=coordinate`, the values that real rows have with it. See `withoutSingleRows`. */
  rareCompany?: Record<string, string[]>;
}

const MAX_POINTS = 1000;
const ROWS_PER_POINT = 5;
const MAX_COORDINATES = 100_000;
const REACH_ROWS = 300;
const REACH_QUANTILE = 0.95;
const MAX_PAIRED_FIELDS = 40;
const MAX_PAIRED_ROWS = 20_000;
/** Whole numbers in so narrow a range are levels, such as years of education. */
const MAX_LEVELS = 20;
/** By chance, a pair that is due ten times stays away once in 20,000. */
const LEAST_EXPECTED = 10;
const ABSENT_SHARE = 0.01;
const RARE_SHARE = 0.005;

type Point = RealRows['points'][number];

function pointOf(fields: Field[], row: TableRow): Point {
  return fields.map((field) => (field.kind === 'choice' ? optionOf(field, row) : (row[field.column] as number | null)));
}

/** Numbers differ in standard deviations; any other difference counts as one. */
class PointSet {
  /** 0 for a choice. */
  private readonly scales: number[];

  constructor(
    fields: Field[],
    private readonly points: Point[],
  ) {
    this.scales = fields.map((field) => (field.kind === 'quantity' && field.sd > 0 ? 1 / field.sd : 0));
  }

  distance(a: Point, b: Point, most: number): number {
    const { scales } = this;
    let total = 0;
    for (let i = 0; i < a.length && total <= most; i++) {
      const x = a[i];
      const y = b[i];
      if (x !== y) total += x === null || y === null || scales[i] === 0 ? 1 : ((x - y) * scales[i]) ** 2;
    }
    return total;
  }

  /** The squared distance to the nearest point that is not `own`. It settles for any within `enough`. */
  nearest(point: Point, own: Point, enough: number): number {
    let best = Number.POSITIVE_INFINITY;
    for (const other of this.points) {
      const distance = this.distance(point, other, best);
      if (distance < best && this.distance(own, other, 0) > 0) best = distance;
      if (best <= enough) break;
    }
    return best;
  }
}

function pairedFields(fields: Field[]): number[] {
  const isDiscrete = (field: Field): boolean =>
    field.kind === 'choice' || (field.decimals === 0 && field.max - field.min <= MAX_LEVELS);
  return range(fields.length)
    .filter((place) => isDiscrete(fields[place]))
    .slice(0, MAX_PAIRED_FIELDS);
}

function absentPairsOf(fields: Field[], points: Point[]): string[] {
  const paired = pairedFields(fields);
  const counts = new Map(paired.map((place) => [place, tally(points.map((point) => point[place]))]));
  return paired.flatMap((a) =>
    [...(counts.get(a) ?? [])].flatMap(([x, timesX]) => {
      const having = points.filter((point) => point[a] === x);
      return paired
        .filter((b) => b > a)
        .flatMap((b) => {
          const together = tally(having.map((point) => point[b]));
          return [...(counts.get(b) ?? [])].flatMap(([y, timesY]) => {
            const expected = (timesX * timesY) / points.length;
            const isAbsent = expected >= LEAST_EXPECTED && (together.get(y) ?? 0) <= ABSENT_SHARE * expected;
            return isAbsent ? [`${a}=${x} ${b}=${y}`] : [];
          });
        });
    }),
  );
}

/** A rare value is due too seldom for any of its pairs to count as absent, so it is held to the pairs that were seen. */
function rarePairsOf(fields: Field[], points: Point[]): Record<string, string[]> {
  const paired = pairedFields(fields);
  const entries = paired.flatMap((a) =>
    [...tally(points.map((point) => point[a]))]
      .filter(([, times]) => times < RARE_SHARE * points.length)
      .map(([x, times]) => {
        // The pairs of a value that only a few rows have would spell those rows out.
        const having = times < ROWS_PER_POINT ? [] : points.filter((point) => point[a] === x);
        return [`${a}=${x}`, [...new Set(having.flatMap((point) => paired.map((b) => `${b}=${point[b]}`)))]];
      }),
  );
  return Object.fromEntries(entries);
}

function averageOf(fields: Field[], group: Point[]): Point {
  return fields.map((field, place) => {
    const values = group.map((point) => point[place]);
    const numbers = values.filter((value) => value !== null);
    if (field.kind === 'choice') return ranked([...tally(values)], ([, times]) => times)[0][0];
    if (2 * numbers.length < values.length) return null;
    return Number((sum(numbers) / numbers.length).toPrecision(12));
  });
}

/** Gathers rows into groups of near ones, and gives the groups' averages. */
function averaged(fields: Field[], rows: Point[]): Point[] {
  const pointSet = new PointSet(fields, []);
  const left = [...rows];
  const points: Point[] = [];
  while (left.length >= ROWS_PER_POINT) {
    const first = left.pop() as Point;
    const nearest = range(ROWS_PER_POINT - 1).map(() => ({ place: -1, distance: Number.POSITIVE_INFINITY }));
    for (let place = 0; place < left.length; place++) {
      const furthest = nearest[0].distance;
      const distance = Math.min(Number.MAX_VALUE, pointSet.distance(first, left[place], furthest));
      if (distance >= furthest) continue;
      nearest[0] = { place, distance };
      nearest.sort((a, b) => Number(a.distance < b.distance) - Number(a.distance > b.distance));
    }
    const others = nearest.sort((a, b) => b.place - a.place).flatMap(({ place }) => left.splice(place, 1));
    points.push(averageOf(fields, [first, ...others]));
  }
  return points;
}

function pointsOf(fields: Field[], rows: Point[]): Pick<RealRows, 'points' | 'rowsPerPoint' | 'reach'> {
  const most = Math.min(MAX_POINTS, Math.ceil(MAX_COORDINATES / fields.length));
  // A row lies nearer to its own group than a new row would, so the reach is measured on rows that are in none.
  const apart = Math.min(REACH_ROWS, Math.ceil(rows.length / 4));
  const points = averaged(fields, rows.slice(0, Math.min(ROWS_PER_POINT * most, rows.length - apart)));
  const pointSet = new PointSet(fields, points);
  const distances = rows
    .slice(-apart)
    .map((point) => Math.min(Number.MAX_VALUE, pointSet.nearest(point, point, 0)))
    .sort((a, b) => a - b);
  return { points, rowsPerPoint: ROWS_PER_POINT, reach: distances[Math.floor(REACH_QUANTILE * distances.length)] };
}

export function fitRealRows(fields: Field[], rows: TableRow[]): RealRows {
  const all = new Random('real rows')
    .shuffled(rows)
    .slice(0, MAX_PAIRED_ROWS)
    .map((row) => pointOf(fields, row));
  return { ...pointsOf(fields, all), absentPairs: absentPairsOf(fields, all), rareCompany: rarePairsOf(fields, all) };
}

/** To export a run of the first release: averages its points, and drops its rare pairs, which may stem from one row. */
export function withoutSingleRows(fields: Field[], real: RealRows): RealRows {
  return real.rowsPerPoint ? real : { ...pointsOf(fields, real.points), absentPairs: real.absentPairs };
}

export function storeRealRows(real: RealRows, resources: Resources): Promise<Hash> {
  return resources.put(Buffer.from(JSON.stringify(real)));
}

export async function loadRealRows({ realRows }: TableView, resources: Resources): Promise<RealRows | null> {
  return realRows ? JSON.parse(Buffer.from(await resources.bytes(realRows)).toString()) : null;
}

/** Tells whether a changed row is like real ones, or at least no less so than its original. */
export function realismCheck(fields: Field[], real: RealRows): (clean: TableRow, changed: TableRow) => boolean {
  const pointSet = new PointSet(fields, real.points);
  const absent = new Set(real.absentPairs);
  const rarePairs = new Map(Object.entries(real.rareCompany ?? {}).map(([value, seen]) => [value, new Set(seen)]));
  const paired = pairedFields(fields);
  return (cleanRow, changedRow) => {
    const [clean, changed] = [pointOf(fields, cleanRow), pointOf(fields, changedRow)];
    const valueAt = (place: number): string => `${place}=${changed[place]}`;
    const isUnreal = (a: number, b: number): boolean =>
      absent.has(`${valueAt(Math.min(a, b))} ${valueAt(Math.max(a, b))}`) ||
      rarePairs.get(valueAt(a))?.has(valueAt(b)) === false;
    const moved = paired.filter((place) => clean[place] !== changed[place]);
    if (moved.some((a) => paired.some((b) => isUnreal(a, b)))) return false;
    const distance = pointSet.nearest(changed, clean, real.reach);
    return distance <= real.reach || distance <= pointSet.nearest(clean, clean, real.reach);
  };
}
