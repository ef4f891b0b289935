import type { RunConfig, SearchConfig } from '../../../core/config/schema.js';
import { checkRecipe } from '../../../core/recipes/recipe.js';
import { changeBudget, type Standing } from '../../../core/run/budget-change.js';
import type { ChangeOf } from '../../../core/run/changes.js';
import type { ReviseConfig, RunRequest } from '../../../core/run/run.js';
import { searchNames } from '../../../core/run/search-names.js';
import { finalistsOf } from '../../../core/search/archive.js';
import { isFinished, type SearchState } from '../../../core/search/scheduler.js';
import type { SearchSpace } from '../../../core/search/space.js';
import { UserError } from '../../../core/util/errors.js';
import { count, shortList } from '../../../core/util/format.js';
import type { Database } from '../../../db/database.js';
import { kinds, type SearchPlan } from '../../../db/kinds.js';
import { type Source, StoredResults } from '../../../db/results.js';
import { type RunRow, setRequest } from '../../../db/runs.js';
import { findSearch, invalidateRun, setSearchState } from '../../../db/searches.js';
import * as sources from '../../../db/sources.js';

/** The latest round's search, while no training has built on it. */
interface OpenSearch extends SearchPlan {
  name: string;
  state: SearchState;
}

const listed = (values: object): string =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name} ${value < 1000 ? value : count(value)}`)
    .join(', ');

/** Changes to a run's stored settings and searches. They are made in one transaction, while none of its work is going on. */
export class RunEditor {
  private readonly results: StoredResults;
  private readonly config: RunConfig;

  private constructor(
    private readonly tx: Database,
    private readonly run: RunRow,
    private readonly revise: ReviseConfig,
    private readonly round: number,
    private readonly open: OpenSearch | null,
  ) {
    this.results = new StoredResults(tx, run.id);
    this.config = run.request.config;
  }

  static async of(tx: Database, run: RunRow, revise: ReviseConfig): Promise<RunEditor> {
    const results = new StoredResults(tx, run.id);
    const round = (await results.series(kinds.roundStart, 1)).length;
    const name = searchNames.round(round);
    const [plan, row] = [await results.get(kinds.searchPlan(name)), await findSearch(tx, run.id, name)];
    const isTrainedOn = (await results.get(kinds.roundStop(round)))?.reason === null;
    const open = plan && row && !isTrainedOn ? { ...plan, name, state: row.state } : null;
    return new RunEditor(tx, run, revise, round, open);
  }

  async weights({ kind: _kind, ...given }: ChangeOf<'weights'>): Promise<string> {
    await this.needSearchAhead();
    const weights = { ...(this.open?.state.weights ?? this.config.search.weights), ...given };
    await this.configure({ search: { ...this.config.search, weights } });
    if (this.isSearching()) await this.rewrite({ weights }, { weights });
    return `Set the weights to ${listed(weights)}.`;
  }

  async budget(change: ChangeOf<'budget' | 'extend'>): Promise<string> {
    const { limits, harden } = changeBudget(this.config.harden, change, await this.standing());
    await this.configure({ search: { ...this.config.search, ...limits }, harden });
    if (limits && this.open) await this.rewrite({ ...limits, patience: undefined }, {});
    if (this.open) await this.invalidate(sources.roundLimit(this.round));
    await this.invalidate(sources.budget);
    const rounds = change.rounds && harden?.rounds;
    return `${change.kind === 'budget' ? 'Set the budget' : 'Extended the run'} to ${listed({ ...limits, rounds })}.`;
  }

  async inject({ recipe }: ChangeOf<'inject'>): Promise<string> {
    const space = (await this.results.get(kinds.searchPlan(searchNames.round(1))))?.space;
    const operators = space?.operators ?? (await this.results.get(kinds.prepared))?.operators;
    if (!operators)
      throw new UserError('The run is still reading its data. Inject the recipe once its search has begun.');
    checkRecipe(recipe, operators, (space?.settings ?? this.config.search).maxLength);
    await this.needSearchAhead();
    if (this.open && this.isSearching()) await this.rewrite({}, { injected: [...this.open.state.injected, recipe] });
    else {
      const waiting = kinds.injected(this.round + 1);
      await this.results.replace(waiting, [...((await this.results.get(waiting)) ?? []), recipe]);
    }
    return `Injected a recipe of ${shortList(recipe.steps.map(({ operator }) => operator))}.`;
  }

  /** Scores for one set of targets say nothing of another, so the search starts over from its best recipes. */
  async retarget(request: RunRequest, what: string): Promise<string> {
    if (this.round > 1 || (await this.results.get(kinds.roundStop(1)))?.reason === null) {
      throw new UserError(
        `Retraining has begun, so the targets are fixed. "aeb swap ${this.run.id} --model FILE" gives its next round another model.`,
      );
    }
    const best = this.open ? finalistsOf(this.open.state.candidates, this.open.space).map(({ recipe }) => recipe) : [];
    await setRequest(this.tx, this.run.id, { ...request, inherited: [...best, ...request.inherited] });
    await this.invalidate(sources.targets);
    return `${what}; the search began again from its ${best.length} best recipes, after ${count(this.open?.state.queries ?? 0)} queries.`;
  }

  private isSearching(): boolean {
    return this.open !== null && !isFinished(this.open.state, this.open.space);
  }

  private async needSearchAhead(): Promise<void> {
    const stop = await this.results.get(kinds.roundStop(this.round));
    const hasRoundsLeft = this.round <= (this.config.harden?.rounds ?? 0) && !stop?.reason;
    if (this.isSearching() || hasRoundsLeft || !(await findSearch(this.tx, this.run.id, searchNames.round(1)))) return;
    throw new UserError(`The run has no search left to steer. "aeb extend ${this.run.id} --queries N" gives it more.`);
  }

  private async standing(): Promise<Standing> {
    const { round, open, results } = this;
    const settings = (await results.get(kinds.searchPlan(searchNames.round(round))))?.space.settings;
    return {
      round,
      hasStopped: Boolean((await results.get(kinds.roundStop(round)))?.reason),
      search: settings
        ? {
            queries: settings.queries ?? open?.state.queries ?? 0,
            generations: settings.generations ?? open?.state.generation ?? 0,
          }
        : null,
    };
  }

  private async configure(sections: Partial<RunConfig>): Promise<void> {
    const config = this.revise(this.config, sections);
    await setRequest(this.tx, this.run.id, { ...this.run.request, config });
  }

  /** Alters the open search, and drops what was worked out from it as it stood. */
  private async rewrite(settings: Partial<SearchConfig>, changed: Partial<SearchState>): Promise<void> {
    const { name, baselines, firstPart, state, space: before } = this.open as OpenSearch;
    const space: SearchSpace = { ...before, settings: { ...before.settings, ...settings } };
    await this.results.replace(kinds.searchPlan(name), { space, baselines, firstPart });
    await setSearchState(this.tx, this.run.id, name, { ...state, ...changed });
    await this.invalidate(sources.searchState(name));
    if (!isFinished(state, space)) await this.invalidate(sources.searchOutcome(name));
  }

  private invalidate(changed: Source): Promise<void> {
    return invalidateRun(this.tx, this.run.id, changed);
  }
}
