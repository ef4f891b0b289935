import { range } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { DisjointSets } from './clusters.js';

/** A point at which unrelated samples lie about `SIGNATURE_UNIT` apart, or a text that near copies share. */
export type Signature = Int16Array | string;
export const SIGNATURE_UNIT = 4096;

/**
 * Distances are shares of the one that a fifth of all pairs are within. So data that looks alike throughout, such as
 * parts under a fixed camera, is held to a finer measure and does not become one cluster.
 */
const USUAL_QUANTILE = 0.2;
const USUAL_PAIRS = 4000;
/** Copies that were saved again lie within this. More would chain the ones of MNIST and the trousers of Fashion-MNIST. */
const COPY = 0.06;
/** Frames lie within this of one of the few before them, and well nearer to it than to any sample from elsewhere. */
const FRAME = 0.45;
const FRAMES_BACK = 3;
const FRAME_OVER_UNRELATED = 0.5;
const UNRELATED = 256;
/** Copies are looked for among the neighbours in so many orders, each by a hash that near points mostly share. */
const ORDERS = 8;
const NEIGHBOURS = 6;
const HASH_BITS = 30;
const PLACES = 2 ** 22;

/** The distance, or infinity once it is known to be `limit` or more. */
function distance(a: Int16Array, b: Int16Array, limit = Infinity): number {
  const most = limit * limit;
  let total = 0;
  for (let i = 0; i < a.length && total < most; i++) total += (a[i] - b[i]) * (a[i] - b[i]);
  return total < most ? Math.sqrt(total) : Infinity;
}

function usualDistance(points: Int16Array[], random: Random): number {
  const distances = Float64Array.from(range(USUAL_PAIRS), () => distance(random.pick(points), random.pick(points)));
  const apart = distances.filter((each) => each > 0).sort();
  return Math.min(SIGNATURE_UNIT, apart[Math.floor(USUAL_QUANTILE * apart.length)] ?? 0);
}

/** Each bit of the hash says on which side of a plane a point lies. The planes pass through the data. */
function hashOrder(points: Int16Array[], random: Random): Uint32Array {
  const axes = Uint16Array.from(range(4 * HASH_BITS), () => random.int(points[0].length));
  const along = (point: Int16Array, bit: number): number =>
    point[axes[4 * bit]] + point[axes[4 * bit + 1]] - point[axes[4 * bit + 2]] - point[axes[4 * bit + 3]];
  const middles = range(HASH_BITS).map(
    (bit) => (along(random.pick(points), bit) + along(random.pick(points), bit)) / 2,
  );
  const coded = Float64Array.from(points, (point, sample) => {
    let hash = 0;
    for (let bit = 0; bit < HASH_BITS; bit++) hash = 2 * hash + Number(along(point, bit) > middles[bit]);
    return hash * PLACES + sample;
  });
  return Uint32Array.from(coded.sort(), (code) => code % PLACES);
}

/** Calls `visit` for each sample with those of the `back` before it in an order that lie within `limit`. */
function nearInOrder(
  points: Int16Array[],
  order: ArrayLike<number>,
  { back, limit }: { back: number; limit: number },
  visit: (a: number, b: number, apart: number) => void,
): void {
  for (let i = 1; i < order.length; i++) {
    for (let k = Math.max(0, i - back); k < i; k++) {
      const apart = distance(points[order[i]], points[order[k]], limit);
      if (apart < limit) visit(order[i], order[k], apart);
    }
  }
}

/** Simple shapes resemble their neighbours by chance, but then they resemble samples from elsewhere as much. */
function joinFrames(points: Int16Array[], names: string[], limit: number, copies: DisjointSets, random: Random): void {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const order = range(points.length).sort((a, b) => compare(names[a], names[b]));
  const reach = { back: FRAMES_BACK, limit };
  const scenes = new DisjointSets(points.length);
  nearInOrder(points, order, reach, (a, b) => scenes.join(a, b));
  const unrelated = random.shuffled(order).slice(0, UNRELATED);
  nearInOrder(points, order, reach, (a, b, apart) => {
    const resembles = (other: number): boolean =>
      distance(points[a], points[other], apart / FRAME_OVER_UNRELATED) < Infinity &&
      scenes.find(other) !== scenes.find(a);
    if (copies.find(a) !== copies.find(b) && !unrelated.some(resembles)) copies.join(a, b);
  });
}

/** Joins copies wherever they are, and the frames of a scene where their names follow each other. */
export function nearCopies(signatures: Signature[], names: string[]): DisjointSets {
  const copies = new DisjointSets(signatures.length);
  if (signatures.every((each) => typeof each === 'string')) {
    copies.joinEqual(signatures);
    return copies;
  }
  const points = signatures as Int16Array[];
  const random = new Random('near copies');
  const usual = usualDistance(points, random);
  for (let turn = 0; turn < ORDERS; turn++) {
    nearInOrder(points, hashOrder(points, random), { back: NEIGHBOURS, limit: COPY * usual }, (a, b) =>
      copies.join(a, b),
    );
  }
  joinFrames(points, names, FRAME * usual, copies, random);
  return copies;
}
