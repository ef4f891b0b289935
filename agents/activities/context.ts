import type { RunContext } from '../../activities/context.js';
import type { Progress } from '../../core/run/run.js';
import { sum } from '../../core/util/arrays.js';
import { count } from '../../core/util/format.js';
import { AgentsFile } from '../../models/chat/agents-file.js';
import { type AgentConfig, agentConfigOf } from '../config.js';
import { StoredEpisodes, spendingOf } from '../db/episodes.js';
import { agentKinds } from '../db/kinds.js';
import type { EPISODE_JOBS } from '../episodes/jobs.js';
import type { TaskResult } from '../episodes/results.js';
import { EpisodeRunner, type PlayOptions } from '../episodes/runner.js';
import type { TaskSpec } from '../families/task-space.js';
import { EnvironmentsFile } from '../own-tasks/environments/file.js';
import { type Solver, solverOf } from '../solvers/solver.js';

/** The share of what is left of `budget.tokens` that each stage may take, so that the last ones still get some. */
export const SHARES = { survey: 0.35, maps: 0.2, search: 0.6, confirm: 0.9, adapt: 0.9 };

/** What an activity knows of a run of agents, and its way to play tasks within the budget. */
export class AgentContext {
  readonly config: AgentConfig;
  readonly results: RunContext['results'];
  readonly runner: EpisodeRunner;

  constructor(
    readonly run: RunContext,
    agents: AgentsFile,
  ) {
    const store = new StoredEpisodes(run.db, run.runId);
    const environments = new EnvironmentsFile(run.services.settings.environmentsFile);
    this.config = agentConfigOf(run.config);
    this.results = run.results;
    this.runner = new EpisodeRunner({
      agents,
      environments,
      compute: run.runner<typeof EPISODE_JOBS>(),
      store,
      signal: run.signal,
    });
  }

  /** The first round is against all the user's agents, the later ones against what the first of them has become. */
  async solvers(round: number): Promise<Solver[]> {
    if (round === 1) return this.config.models.map(solverOf);
    return [(await this.results.need(agentKinds.judgement(round - 1))).solver];
  }

  /**
   * So many tokens are a stage's, and so many were spent before it; undefined without a budget. It is stored when the
   * stage begins, so a stage that is begun again stops where it would have.
   */
  async allowance(stage: string, share: number): Promise<{ tokens: number; spent: number } | undefined> {
    const { tokens: budget } = this.config.budget;
    if (budget === undefined) return undefined;
    return this.results.once(agentKinds.allowance(stage), async () => {
      const spent = sum((await spendingOf(this.run.db, this.run.runId)).map(({ tokens }) => tokens));
      return { tokens: Math.floor(Math.max(0, budget - spent) * share), spent };
    });
  }

  /** This round's part of a share, where further rounds need theirs. */
  perRound(round: number, share: number): number {
    const { harden } = this.config;
    return harden ? share / (1 + 1.5 * Math.max(0, harden.rounds + 1 - round)) : share;
  }

  /** Plays as many of the tasks as the allowance pays for. `what` names them in the warning, if those are not all. */
  async play(what: string, solvers: Solver[], specs: TaskSpec[], options: PlayOptions): Promise<TaskResult[]> {
    const rows = await this.runner.play(solvers, specs, options);
    if (rows.length < specs.length) await this.noteCut(what);
    return rows;
  }

  noteCut(what: string): Promise<void> {
    const budget = count(this.config.budget.tokens ?? 0);
    return this.run.note(`The budget of ${budget} tokens cut short ${what}. Raise budget.tokens for more.`, 'warning');
  }

  showing(phase: Progress['phase'], detail: string): (fraction: number) => void {
    return (fraction) => this.run.progress({ phase, detail, fraction });
  }
}

/** The file of agents is read for each activity, so that a correction takes effect. */
export function withAgents<A extends unknown[], T>(
  work: (context: AgentContext, ...args: A) => Promise<T>,
): (run: RunContext, ...args: A) => Promise<T> {
  return async (run, ...args) =>
    work(new AgentContext(run, await AgentsFile.read(run.services.settings.agentsFile)), ...args);
}
