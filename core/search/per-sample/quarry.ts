import { type Gate, minFidelityOf } from '../../recipes/gate.js';
import type { Step } from '../../recipes/operator.js';
import type { Recipe } from '../../recipes/recipe.js';
import type { Edit, Editor } from './editor.js';

export interface Changed<Sample> {
  sample: Sample;
  fidelity: number;
}

/** How a sample was changed: enough to make the change again. */
export type Way = { recipe: Recipe } | { edits: Edit[] };

/** One sample that its target gets right, and all that a hunt may do with it. */
export interface Quarry<Sample> {
  sample: Sample;
  seed: number;
  change(steps: Step[]): Promise<Changed<Sample>>;
  editor?: Editor<Sample>;
}

export interface Answer {
  prediction: unknown;
  passed: boolean;
  /** How far the answer is from failing. */
  margin: number;
}

/** It yields the samples that it wants queried and is resumed with the answers, so that hunts can share batches. */
export type Querying<Sample, Result> = AsyncGenerator<Sample[], Result, Answer[]>;

export interface Flip {
  way: Way;
  fidelity: number;
  prediction: unknown;
}

/** One hunt's account: it alone spends queries, and it alone can declare a flip. */
export class Pursuit<Sample> {
  queries = 0;
  flip: Flip | null = null;

  constructor(
    readonly quarry: Quarry<Sample>,
    private readonly gate: Gate,
    private readonly budget: number,
  ) {}

  get left(): number {
    return this.flip ? 0 : this.budget - this.queries;
  }

  /** Queries as many as the budget allows. */
  async *ask(samples: Sample[]): Querying<Sample, Answer[]> {
    const asked = samples.slice(0, this.left);
    this.queries += asked.length;
    return asked.length > 0 ? yield asked : [];
  }

  /** Queries the valid changes, and gives each change's margin, or null. Of several flips it keeps the most faithful. */
  async *attempt(tries: (Changed<Sample> & { way: Way })[]): Querying<Sample, (number | null)[]> {
    const leastOf = (way: Way): number => minFidelityOf('recipe' in way ? way.recipe.steps : way.edits, this.gate);
    const valid = tries.filter(
      ({ sample, fidelity, way }) => fidelity >= leastOf(way) && sample !== this.quarry.sample,
    );
    const answers = yield* this.ask(valid.map(({ sample }) => sample));
    for (const [i, { prediction, passed }] of answers.entries()) {
      const { way, fidelity } = valid[i];
      if (!passed && fidelity > (this.flip?.fidelity ?? -1)) this.flip = { way, fidelity, prediction };
    }
    return tries.map((each) => answers[valid.indexOf(each)]?.margin ?? null);
  }
}
