import { argmax } from '../../../core/samples/scores.js';
import { clamp } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { isTopClass } from '../../../tasks/classification/index.js';
import type { Image } from '../image.js';

export interface SquareSample {
  image: Image;
  label: number;
  seed: number;
}

interface SquareOptions {
  /** The most that any channel of any pixel may move, in whole levels of 255. */
  epsilon: number;
  /** The most queries spent on one sample. */
  queries: number;
}

interface SquareResult {
  /** The very pixels that gave `prediction`: the first that broke the model, or else the closest to it. */
  image: Image;
  prediction: number;
  broken: boolean;
  queries: number;
}

interface Search {
  sample: SquareSample;
  random: Random;
  best: SquareResult;
  margin: number;
}

const FIRST_AREA_SHARE = 0.3;
/** The shares of the query budget after which the square's area is halved. */
const HALVINGS = [0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8];

/**
 * The untargeted L∞ Square attack (Andriushchenko, Croce, Flammarion and Hein, 2020): a random search that repaints
 * one square at a time and keeps what lowers the true class's lead. Samples must be classified rightly when clean.
 * `score` gives each image's log-probabilities, and is called once a step with all samples that still hold.
 */
export async function squareAttack(
  samples: SquareSample[],
  { epsilon, queries }: SquareOptions,
  score: (images: Image[]) => Promise<ArrayLike<number>[]>,
): Promise<SquareResult[]> {
  const searches = samples.map(
    (sample): Search => ({
      sample,
      random: new Random(sample.seed, 'square'),
      best: { image: sample.image, prediction: sample.label, broken: false, queries: 0 },
      margin: Infinity,
    }),
  );
  let holding = searches;
  for (let step = 0; step < queries && holding.length > 0; step++) {
    const areaShare = FIRST_AREA_SHARE / 2 ** HALVINGS.filter((share) => step > share * queries).length;
    const candidates = holding.map((search) =>
      step === 0 ? withStripes(search, epsilon) : withSquare(search, epsilon, areaShare),
    );
    const scores = await score(candidates);
    holding.forEach((search, i) => {
      const [prediction, margin] = [argmax(scores[i]), leadOf(scores[i], search.sample.label)];
      const broken = !isTopClass(scores[i], search.sample.label);
      search.best.queries++;
      if (step === 0 || broken || margin < search.margin) {
        search.best = { image: candidates[i], prediction, broken, queries: search.best.queries };
        search.margin = margin;
      }
    });
    holding = holding.filter(({ best }) => !best.broken);
  }
  return searches.map(({ best }) => best);
}

/** How far the true class is ahead of the best other. */
function leadOf(scores: ArrayLike<number>, label: number): number {
  let other = -Infinity;
  for (let i = 0; i < scores.length; i++) if (i !== label) other = Math.max(other, scores[i]);
  return scores[label] - other;
}

const drawShifts = (count: number, epsilon: number, random: Random): number[] =>
  Array.from({ length: count }, () => (random.chance(0.5) ? epsilon : -epsilon));

/** The starting point: each column of each channel moves up or down as a whole. */
function withStripes({ sample: { image }, random }: Search, epsilon: number): Image {
  const shifts = drawShifts(image.width * image.channels, epsilon, random);
  return {
    ...image,
    data: Uint8Array.from(image.data, (level, i) => clamp(level + shifts[i % shifts.length], 0, 255)),
  };
}

function withSquare({ sample: { image }, best, random }: Search, epsilon: number, areaShare: number): Image {
  const { width, height, channels } = image;
  const side = Math.max(1, Math.min(Math.round(Math.sqrt(areaShare * width * height)), width - 1, height - 1));
  const left = random.int(width - side + 1);
  const top = random.int(height - side + 1);
  const data = new Uint8Array(best.image.data);
  const paint = (shifts: number[]): boolean => {
    let changed = false;
    for (let y = top; y < top + side; y++) {
      const start = (y * width + left) * channels;
      for (let i = start; i < start + side * channels; i++) {
        const level = clamp(image.data[i] + shifts[i % channels], 0, 255);
        changed ||= level !== data[i];
        data[i] = level;
      }
    }
    return changed;
  };
  const shifts = drawShifts(channels, epsilon, random);
  // Asking about the same pixels again would waste a query.
  if (!paint(shifts)) paint(shifts.map((shift) => -shift));
  return { ...image, data };
}
