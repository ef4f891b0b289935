// The two kinds of run: of model files, and of agents. The rest of the client treats them alike.

import { type Repaired, repairRun } from '../activities/run/repair.js';
import { exportTasks } from '../agents/collection/export.js';
import { AGENT_DOMAIN, checkedAgentConfig } from '../agents/config.js';
import { outcomeLines } from '../agents/report/limits.js';
import { readAgentRecord } from '../agents/report/record.js';
import { agentResultOf } from '../agents/report/result.js';
import { agentMarkdown, describeAgentResult } from '../agents/report/text.js';
import { agentRequest, checkAgents } from '../agents/request.js';
import { repairSolvers } from '../agents/solvers/stored.js';
import { exportCollection } from '../collections/export.js';
import type { Exported } from '../collections/exported.js';
import { suggest } from '../core/config/check.js';
import type { RunConfig } from '../core/config/schema.js';
import type { CommonResult } from '../core/result/common.js';
import type { CommonConfig, RunRequest } from '../core/run/run.js';
import { UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import type { RunRow } from '../db/runs.js';
import { domainNames } from '../domains/index.js';
import type { GivenConfig } from '../engine/config-file.js';
import { withTaskFound } from '../engine/find-task.js';
import { prepare } from '../engine/prepare/prepare.js';
import { markdownOf } from '../report/markdown.js';
import { reportContent } from '../report/read-content.js';
import type { CommonRecord } from '../report/run-facts.js';
import { outcomeSentences } from '../report/summary.js';
import { describeResult } from '../report/terminal.js';
import type { Backend } from './backend.js';
import { currentRecord, type RunAddress, readModelRun } from './current-record.js';
import { checkedRequest } from './request.js';

/** What a run has found as of one moment, in each form that it is shown or saved in. */
export interface Findings {
  record: CommonRecord;
  result: CommonResult;
  /** Whether the limits are met, where there are any. */
  outcome: string[];
  /** For the terminal. */
  text(): string;
  markdown(): string;
  /** Its module is loaded on demand: the plotting library is slow to load, and most callers never need it. */
  page(): Promise<string>;
  export(folder: string): Promise<Exported>;
}

export interface RunKind {
  /** Whether its challenges change samples, which can be shown. */
  hasSamples: boolean;
  /** Checks the config and what it names. A mistake throws a `UserError`. */
  request(given: GivenConfig, backend: Backend): Promise<RunRequest<CommonConfig>>;
  /** For Temporal's UI. `summary` goes before the models' names, and `details` is Markdown. */
  introduce(config: RunConfig, models: string): { summary: string; details: string };
  read(run: RunAddress): Promise<Findings>;
  repair(backend: Backend, run: RunRow): Promise<Repaired>;
}

const MODELS: RunKind = {
  hasSamples: true,
  async request(given, backend) {
    return withTaskFound(given, async (config) =>
      checkedRequest(config, await backend.engine(), {
        storeData: await backend.workersMayBeRemote(),
        log: backend.log,
      }),
    );
  },
  introduce: ({ harden }, models) => ({
    summary: harden ? 'Harden' : 'Find what breaks',
    details:
      `This run evolves realistic changes that make ${models} get samples wrong, and confirms the best on held-out samples. ` +
      (harden ? `It then retrains the model against them, for up to ${count(harden.rounds)} rounds. ` : '') +
      'Each round, each search and the final evaluation are child workflows.\n\n' +
      "The **flip rate** is the share of right answers that a valid change within the run's conditions turns wrong.",
  }),
  async read(run) {
    const { backend } = run;
    const { record, result } = await readModelRun(run);
    return {
      record,
      result,
      outcome: outcomeSentences(result),
      text: () => describeResult(result),
      markdown: () => markdownOf(result),
      page: async () =>
        (await import('../report/page/index.js')).reportPage(
          await reportContent((await backend.services()).db, await backend.engine(), { record, result }),
        ),
      export: async (folder) => exportCollection(folder, await backend.engine(), record, result),
    };
  },
  async repair(backend, run) {
    const [{ db }, engine] = [await backend.services(), await backend.engine()];
    const workshop = { db, store: engine.store, prepare: (request: RunRequest) => prepare(engine, request, () => {}) };
    return repairRun(workshop, run).finally(() => engine.models.close());
  },
};

const AGENTS: RunKind = {
  hasSamples: false,
  async request(given, backend) {
    const config = checkedAgentConfig(given);
    const { store } = await backend.engine();
    // Workers on other machines have their own file of agents.
    if (!(await backend.workersMayBeRemote())) await checkAgents(config, await backend.settings());
    return agentRequest(config, store);
  },
  introduce: (_config, models) => ({
    summary: 'Evolve a benchmark for',
    details:
      `This run surveys ${models} on tasks, evolves harder ones, and confirms the best on tasks that the search has not met.\n\n` +
      'The **flip rate** is the share of episodes that fail.',
  }),
  async read({ backend, id }) {
    const record = await currentRecord(backend, (db) => readAgentRecord(db, id));
    const result = await agentResultOf(record, await backend.store());
    return {
      record,
      result,
      outcome: outcomeLines(result),
      text: () => describeAgentResult(result),
      markdown: () => agentMarkdown(result),
      page: async () => (await import('../agents/report/page.js')).agentPage(result),
      export: (folder) => exportTasks(folder, record, result),
    };
  },
  repair: async (backend, run) => repairSolvers((await backend.services()).db, await backend.store(), run),
};

export function kindOf(domain: string): RunKind {
  if (domain === AGENT_DOMAIN) return AGENTS;
  if (domainNames().includes(domain)) return MODELS;
  throw new UserError(`There is no domain "${domain}". ${suggest(domain, [...domainNames(), AGENT_DOMAIN])}`);
}
