import type { Step } from '../../core/recipes/operator.js';
import { recipeId } from '../../core/recipes/recipe.js';
import type { Counts } from '../../core/search/candidate.js';
import type { Trial, TrialResult } from '../../core/search/racing/trials.js';
import { range } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import type { OwnConfig } from '../config.js';
import { isFailure, scoredOf, type TaskResult } from '../episodes/results.js';
import type { EpisodeRunner, PlayOptions } from '../episodes/runner.js';
import type { Solver } from '../solvers/solver.js';
import { isHeldOutTask, specsUnder } from './benchmark.js';
import type { OwnTask } from './task.js';

/** All that it takes to play changed tasks, and to tell a flip from a task that was never solved. */
export class OwnScoring {
  private readonly clean: Map<number, TaskResult>;

  /** `survey` has each task unchanged. */
  constructor(
    private readonly config: OwnConfig,
    private readonly runner: EpisodeRunner,
    readonly solvers: Solver[],
    private readonly survey: TaskResult[],
  ) {
    this.clean = new Map(survey.map((row) => [row.spec.seed, row]));
  }

  /** The tasks of a split that some agent solves unchanged, since no other can flip. */
  tasksOf(split: 'search' | 'held-out'): OwnTask[] {
    return this.survey
      .flatMap(({ spec, played }) => (played.some(({ solved }) => solved) && spec.own ? [spec.own.task] : []))
      .filter((task) => isHeldOutTask(task) === (split === 'held-out'));
  }

  async play(tasks: OwnTask[], steps: Step[], options?: PlayOptions, trial = 0): Promise<TaskResult[]> {
    return this.runner.play(this.solvers, await specsUnder(this.config, this.runner, tasks, steps, trial), options);
  }

  canFlip({ spec }: TaskResult, solver: number): boolean {
    return this.clean.get(spec.seed)?.played[solver].solved === true;
  }

  /** `from` is the first row's place among the search tasks. */
  countsOf(rows: TaskResult[], from = 0): Counts {
    const solvers = range(this.solvers.length);
    const scored = solvers.map((solver) =>
      scoredOf(
        rows.filter((row) => this.canFlip(row, solver)),
        solver,
      ),
    );
    const queries = rows.length * solvers.length;
    return {
      samples: rows.length,
      queries,
      eligible: scored.map(({ length }) => length),
      flips: scored.map((each) => each.filter(isFailure).length),
      confidenceLost: 0,
      fidelity: queries,
      failures: rows.flatMap((row, i) =>
        solvers
          .filter((solver) => this.canFlip(row, solver) && isFailure(row.played[solver]))
          .map((solver): Counts['failures'][number] => [from + i, solver, 0]),
      ),
    };
  }

  /** Scores a generation, or as many of its first trials as the allowance pays for. */
  async score(trials: Trial[], options?: PlayOptions): Promise<{ trial: Trial; result: TrialResult }[]> {
    const tasks = this.tasksOf('search');
    // Each recipe begins at a task of its own. A change may not touch the first few, and would then never flip any.
    const tasksFor = ({ offspring, from, to }: Trial): OwnTask[] => {
      const start = deriveSeed(recipeId(offspring.recipe));
      return range(to - from, from).map((place) => tasks[(start + place) % tasks.length]);
    };
    const wanted = await Promise.all(
      trials.map((trial) => specsUnder(this.config, this.runner, tasksFor(trial), trial.offspring.recipe.steps)),
    );
    const rows = await this.runner.play(this.solvers, wanted.flat(), options);
    return trials.flatMap((trial, i) => {
      const own = rows.splice(0, wanted[i].length);
      if (own.length < wanted[i].length) return [];
      return [{ trial, result: { recipe: trial.offspring.recipe, counts: this.countsOf(own, trial.from) } }];
    });
  }
}
