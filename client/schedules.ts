import { setTimeout as sleep } from 'node:timers/promises';
import {
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  type ScheduleHandle,
  ScheduleNotFoundError,
} from '@temporalio/client';
import { checkName, isOpen } from '../core/run/run.js';
import type { ScheduleState } from '../core/run/state.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { hashOf } from '../core/util/hash.js';
import { kinds } from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { listRuns } from '../db/runs.js';
import {
  championsOf,
  findSchedule,
  getSchedule,
  listSchedules,
  replacedBy,
  type ScheduleRow,
  saveSchedule,
  setChampion,
} from '../db/schedules.js';
import { type ConfigSource, readConfig } from '../engine/config-file.js';
import { withTaskFound } from '../engine/find-task.js';
import { type Backend, withDeadline } from './backend.js';
import { checkedRequest } from './request.js';
import { RunHandle } from './run-handle.js';
import { checkCron, DEFAULT_CRON, zoneNamed } from './schedule-timing.js';
import { currentRun, reconcile, summaryOf } from './status.js';
import { startOptionsOf } from './workflow.js';

export interface ScheduleOptions extends ConfigSource {
  /** Default: the config's name, else the first model's. */
  name?: string;
  /** Five fields. Default: every night at 22:00. */
  cron?: string;
  /** An IANA name. Default: this machine's. */
  timezone?: string;
}

const NIGHTS_LISTED = 30;
const TRIGGER_POLLS = 150;

/** Nightly hardening on Temporal Schedules, with a champion for each schedule. */
export class Schedules {
  constructor(private readonly backend: Backend) {}

  async create(options: ScheduleOptions): Promise<ScheduleState> {
    const cron = options.cron?.trim() ?? DEFAULT_CRON;
    const timezone = zoneNamed(options.timezone);
    checkCron(cron, timezone);
    const request = await withTaskFound(await readConfig(options), async (config) => {
      if (!config.harden)
        throw new UserError('A schedule hardens a model each night. Add "harden" and "data.train" to the config.');
      return checkedRequest(config, await this.backend.engine(), { log: this.backend.log });
    });
    const name = options.name ?? request.config.name ?? request.models[0].name;
    checkName(name, 'schedule name');
    const services = await this.backend.servicesForWork();
    const earlier = await findSchedule(services.db, name);
    if (earlier && hashOf(earlier.request.models[0].stored) !== hashOf(request.models[0].stored)) {
      throw new UserError(`The name "${name}" belongs to the champions of another model. Pass another --id.`);
    }
    await services.db.transaction(async (tx) => {
      await saveSchedule(tx, { name, request, cron, timezone });
      await withDeadline(services, (temporal) =>
        temporal.schedule.create({
          scheduleId: name,
          spec: { cronExpressions: [cron], timezone },
          // A night that is missed by more than half a day is left for the next one.
          policies: { overlap: 'SKIP', catchupWindow: '12 hours' },
          action: { type: 'startWorkflow', ...startOptionsOf({ id: name, schedule: name, request }) },
        }),
      ).catch((error: unknown) => {
        if (error instanceof ScheduleAlreadyRunning) {
          throw new UserError(
            `The schedule "${name}" exists. Pass another --id, or delete it first: its champions are kept.`,
          );
        }
        // This is how Temporal's client reports a spec that the server cannot read.
        if (error instanceof TypeError)
          throw new UserError(`Temporal refuses "${cron}" in ${timezone}: ${messageOf(error)}. Write it more plainly.`);
        throw error;
      });
    });
    return this.get(name);
  }

  async get(name: string): Promise<ScheduleState> {
    return this.stateOf(await getSchedule((await this.backend.services()).db, name));
  }

  async list(): Promise<ScheduleState[]> {
    const rows = await listSchedules((await this.backend.services()).db);
    return (await Promise.all(rows.map((row) => this.stateOf(row)))).filter(({ state }) => state !== 'deleted');
  }

  /** Starts a night now. */
  async trigger(name: string): Promise<RunHandle> {
    const services = await this.backend.services();
    const { db } = services;
    const nights = (): ReturnType<typeof listRuns> => listRuns(db, { schedule: name, limit: 1 });
    const [before] = await nights();
    if (before && isOpen((await reconcile(services, before)).status)) {
      throw new UserError(`The night ${before.id} is still open, and nights do not overlap. Wait for it or cancel it.`);
    }
    await getSchedule(db, name);
    await this.backend.servicesForWork();
    // The last night's workflow closes a moment after its run has ended.
    await this.call(name, (schedule) => schedule.trigger('BUFFER_ONE'));
    for (let poll = 0; poll < TRIGGER_POLLS; poll++) {
      const [latest] = await nights();
      if (latest && latest.id !== before?.id) return new RunHandle(this.backend, latest.id);
      await sleep(200);
    }
    throw new Error(`The night was triggered, but no worker has taken it yet. "aeb doctor" checks the worker.`);
  }

  async pause(name: string): Promise<ScheduleState> {
    await this.call(name, (schedule) => schedule.pause());
    return this.get(name);
  }

  async resume(name: string): Promise<ScheduleState> {
    await this.call(name, (schedule) => schedule.unpause());
    return this.get(name);
  }

  async delete(name: string): Promise<ScheduleState> {
    await this.call(name, (schedule) => schedule.delete());
    return { ...(await this.get(name)), state: 'deleted', nextRun: null };
  }

  /** Puts an earlier version back in force: by default the one that the present one replaced. */
  async rollback(name: string, to?: number): Promise<ScheduleState> {
    const { champion, history } = await this.get(name);
    const versions = history.map(({ version }) => version);
    const { db } = await this.backend.services();
    const version = to ?? (await replacedBy(db, name, champion.version));
    if (version === undefined)
      throw new UserError(`The champion of "${name}" is the model in its config, so there is nothing to roll back to.`);
    if (!versions.includes(version))
      throw new UserError(`"${name}" has no version ${version}. It has: ${versions.join(', ') || 'none yet'}.`);
    await setChampion(db, name, version);
    return this.get(name);
  }

  private async call<T>(name: string, call: (schedule: ScheduleHandle) => Promise<T>): Promise<T> {
    const services = await this.backend.services();
    await getSchedule(services.db, name);
    return withDeadline(services, (temporal) => call(temporal.schedule.getHandle(name))).catch((error: unknown) => {
      throw error instanceof ScheduleNotFoundError
        ? new UserError(`The schedule "${name}" was deleted. "aeb schedule create" makes it again.`)
        : error;
    });
  }

  private async stateOf({ name, cron, timezone, request, champion }: ScheduleRow): Promise<ScheduleState> {
    const services = await this.backend.services();
    const { db } = services;
    const store = await this.backend.store();
    const described: ScheduleDescription | null = await this.call(name, (schedule) => schedule.describe()).catch(
      (error: unknown) => {
        if (error instanceof UserError) return null;
        throw error;
      },
    );
    const history = await Promise.all(
      (await championsOf(db, name)).map(async ({ version, target, runId, reason, promotedAt }) => ({
        version,
        file: await store.modelPath(target.model),
        runId,
        reason,
        promotedAt: promotedAt.toISOString(),
      })),
    );
    const nights = (await listRuns(db, { schedule: name, limit: NIGHTS_LISTED })).map(async (stored) => {
      const run = await currentRun(services, stored);
      const promotion = await new StoredResults(db, run.id).get(kinds.promotion);
      return {
        ...summaryOf(run),
        promoted: promotion?.promoted ?? null,
        reason: promotion?.reason ?? run.error?.message ?? null,
      };
    });
    const file =
      history.find(({ version }) => version === champion)?.file ?? (await store.modelPath(request.models[0].stored));
    const state = !described ? 'deleted' : described.state.paused ? 'paused' : 'active';
    const nextRun = (state === 'active' && described?.info.nextActionTimes[0]?.toISOString()) || null;
    return {
      name,
      cron,
      timezone,
      state,
      nextRun,
      champion: { version: champion, file },
      history,
      nights: await Promise.all(nights),
    };
  }
}
