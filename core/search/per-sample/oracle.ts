import { type Gate, minFidelityOf } from '../../recipes/gate.js';
import type { Step } from '../../recipes/operator.js';
import type { Recipe } from '../../recipes/recipe.js';
import type { Edit, Editor } from './editor.js';

export interface Changed<Sample> {
  sample: Sample;
  fidelity: number;
}

/** How a sample was changed: enough to make the change again. */
export type SampleChange = { recipe: Recipe } | { edits: Edit[] };

/** One sample that its target gets right, and all that a search may do with it. */
export interface SearchedSample<Sample> {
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

/** It yields the samples that it wants queried and is resumed with the answers, so that searches can share batches. */
export type Querying<Sample, Result> = AsyncGenerator<Sample[], Result, Answer[]>;

export interface Flip {
  change: SampleChange;
  fidelity: number;
  prediction: unknown;
}

/** One sample's access to its target: it alone spends queries, and it alone can declare a flip. */
export class Oracle<Sample> {
  queries = 0;
  flip: Flip | null = null;

  constructor(
    readonly searched: SearchedSample<Sample>,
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
  async *attempt(tries: (Changed<Sample> & { change: SampleChange })[]): Querying<Sample, (number | null)[]> {
    const leastOf = (change: SampleChange): number =>
      minFidelityOf('recipe' in change ? change.recipe.steps : change.edits, this.gate);
    const valid = tries.filter(
      ({ sample, fidelity, change }) => fidelity >= leastOf(change) && sample !== this.searched.sample,
    );
    const answers = yield* this.ask(valid.map(({ sample }) => sample));
    for (const [i, { prediction, passed }] of answers.entries()) {
      const { change, fidelity } = valid[i];
      if (!passed && fidelity > (this.flip?.fidelity ?? -1)) this.flip = { change, fidelity, prediction };
    }
    return tries.map((each) => answers[valid.indexOf(each)]?.margin ?? null);
  }
}
