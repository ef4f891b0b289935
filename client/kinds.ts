// The two kinds of run: of model files, and of agents. The rest of the client treats them alike.

import { type Repaired, repairRun } from '../activities/repair.js';
import { exportTasks } from '../agents/collection/export.js';
import { AGENT_DOMAIN } from '../agents/config.js';
import { readAgentRecord } from '../agents/report/record.js';
import { agentResultOf } from '../agents/report/result.js';
import { agentMarkdown, describeAgentResult } from '../agents/report/text.js';
import { repairSolvers } from '../agents/solvers/stored.js';
import { exportCollection } from '../collections/export.js';
import type { Exported } from '../collections/exported.js';
import type { CommonResult } from '../core/result/common.js';
import type { RunRequest } from '../core/run/run.js';
import type { RunRow } from '../db/runs.js';
import { prepare } from '../engine/prepare/prepare.js';
import { markdownOf } from '../report/markdown.js';
import { reportContent } from '../report/read-content.js';
import type { CommonRecord } from '../report/run-facts.js';
import { outcomeSentences } from '../report/summary.js';
import { describeResult } from '../report/terminal.js';
import type { Backend } from './backend.js';
import { currentRecord, type RunAddress, readModelRun } from './current-record.js';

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
  read(run: RunAddress): Promise<Findings>;
  repair(backend: Backend, run: RunRow): Promise<Repaired>;
}

const MODELS: RunKind = {
  hasSamples: true,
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
  async read({ backend, id }) {
    const record = await currentRecord(backend, (db) => readAgentRecord(db, id));
    const result = await agentResultOf(record, await backend.store());
    return {
      record,
      result,
      outcome: [],
      text: () => describeAgentResult(result),
      markdown: () => agentMarkdown(result),
      page: async () => (await import('../agents/report/page.js')).agentPage(result),
      export: (folder) => exportTasks(folder, record, result),
    };
  },
  repair: async (backend, run) => repairSolvers((await backend.services()).db, await backend.store(), run),
};

export const kindOf = (domain: string): RunKind => (domain === AGENT_DOMAIN ? AGENTS : MODELS);
