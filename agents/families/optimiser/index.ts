import { clamp, range } from '../../../core/util/arrays.js';
import { hashOf } from '../../../core/util/hash.js';
import { LoadCache } from '../../../system/cache.js';
import type { Family, Task } from '../family.js';
import { codeBlock, codeIn } from '../replies.js';
import { EVOLUTION_STRATEGY, RANDOM_SEARCH } from './baselines.js';
import { type Bounds, type Instance, SHAPE_NAMES } from './functions.js';
import { scoreOptimiser } from './harness.js';

interface View {
  /** The key is part of the fingerprints in exported collections. */
  arena: Bounds;
  shapes: number;
  stretch: number;
}

const MAX_TOKENS = 1500;
const INSTANCES = 4;
const PASS_MARK = 0.5;

export const LANDSCAPES = ['round bowls', 'narrow bowls', 'curved valleys', 'many local minima'];

/** With fewer, luck decides between random search and the evolution strategy. */
const evaluationsFor = (dimensions: number) => 120 + 20 * dimensions;

function promptOf({ arena: { dimensions, low, high, evaluations }, shapes, stretch }: View): string {
  return [
    'Write a black-box optimiser in plain JavaScript, without imports, in this form:',
    codeBlock(`function createOptimiser({ dimensions, low, high, evaluations }) {
  return {
    ask() { /* return the next point to evaluate: an array of numbers, one for each dimension */ },
    tell(point, value) { /* learn the function's value at that point */ },
  };
}`),
    `It minimises unseen functions of ${dimensions} variables, each from ${low} to ${high}, in ${evaluations} evaluations.`,
    `The functions have ${LANDSCAPES.slice(0, shapes).join(' or ')}.`,
    `They are shifted, rotated and stretched by a factor of ${stretch}, and their least value is unknown.`,
    'ask and tell are called in turn. Points are clipped to the bounds. Math.random is available.',
    'The sooner and the closer it gets to the minimum, the higher it scores. Reply with one code block.',
  ].join('\n');
}

/** 0 at random search, 1 at the evolution strategy and above. */
export function standing(own: number, random: number, strategy: number): number {
  if (own >= strategy && own > 0) return 1;
  return strategy > random ? clamp((own - random) / (strategy - random), 0, 1) : 0;
}

async function baselinesOf({ view, truth }: Task<View, Instance[]>): Promise<number[]> {
  const outcomes = await Promise.all(
    [RANDOM_SEARCH, EVOLUTION_STRATEGY].map((code) => scoreOptimiser(code, view.arena, truth)),
  );
  return outcomes.map((outcome) => {
    if ('failure' in outcome) throw new Error(`A baseline optimiser did not finish. ${outcome.failure}`);
    return outcome.value;
  });
}

/** Several agents play the same task. */
const baselines = new LoadCache<number[]>(1000);

export const optimiser: Family<View, Instance[]> = {
  name: 'optimiser',
  summary:
    'Write a black-box optimiser, which is run on unseen functions beside random search and an evolution strategy.',
  genes: [
    { name: 'dimensions', unit: 'variables', min: 2, max: 10, log: true, integer: true },
    { name: 'shapes', unit: 'of sphere, ellipsoid, Rosenbrock and Rastrigin', min: 1, max: 4, integer: true },
    { name: 'stretch', unit: 'longest axis over shortest', min: 1, max: 10, log: true },
  ],

  draw({ dimensions, shapes, stretch }, random) {
    const low = random.int(101) - 80;
    const bounds = {
      dimensions,
      low,
      high: low + 2 + random.int(99),
      evaluations: evaluationsFor(dimensions),
    };
    const truth = range(INSTANCES).map((i) => ({ shape: SHAPE_NAMES[i % shapes], seed: random.uint32(), stretch }));
    const text = `${SHAPE_NAMES[shapes - 1]} ${dimensions}d x${stretch} ${low}..${bounds.high}`;
    return { view: { arena: bounds, shapes, stretch }, truth, chance: 0, text };
  },

  async play(task, conversation) {
    const code = codeIn(await conversation.ask(promptOf(task.view), MAX_TOKENS), 'createOptimiser');
    const outcome = await scoreOptimiser(code, task.view.arena, task.truth);
    const [random, strategy] = await baselines.get(hashOf(task), () => baselinesOf(task));
    const anytime = 'value' in outcome ? outcome.value : 0;
    const measures = { anytime, overRandom: anytime - random, overStrategy: anytime - strategy };
    if ('failure' in outcome) return conversation.end(0, measures, outcome.failure);
    const score = standing(anytime, random, strategy);
    const [own, low, high] = [anytime, random, strategy].map((value) => value.toFixed(3));
    const failure = `It reached ${own}, random search ${low} and the evolution strategy ${high}.`;
    return conversation.end(score, measures, score < PASS_MARK ? failure : undefined);
  },

  example: ({ view }) => ({ prompt: promptOf(view), reply: codeBlock(EVOLUTION_STRATEGY) }),
};
