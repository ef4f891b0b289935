import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { hashOf } from '../../core/hash.js';
import type { Rate } from '../../core/statistics/index.js';
import { Arena, NO_MEMORY } from '../../domains/agent/arena.js';
import { agentConfigOf } from '../../domains/agent/options.js';
import { failuresOf, isFailure, type Played, type Row, successOf } from '../../domains/agent/sheet.js';
import {
  describeSolver,
  type SentTemperature,
  type Solver,
  solverOf,
  temperatureWarnings,
} from '../../domains/agent/solver.js';
import { closeCallers, Roster } from '../../domains/agent/targets/roster.js';
import { fingerprintOf, isInRange } from '../../domains/agent/territory.js';
import { computeHere } from '../../domains/agent/turns.js';
import { type ModelScores, REPLAY_FORMAT_VERSION, type Scope } from '../collection/replay-result.js';
import { loadConfig } from '../config-file.js';
import type { ListedTask, TaskCollection } from './manifest.js';

async function checkTasks(arena: Arena, tasks: ListedTask[]): Promise<void> {
  for (const { order, fingerprint } of tasks) {
    if (isInRange(order) && fingerprintOf(await arena.task(order)) === fingerprint) continue;
    throw new UserError(
      `This aeb does not make the collection's tasks of ${order.family} as they were exported. Replay it unedited, with the version that exported it.`,
    );
  }
}

/** In the shape of a classifier's scores: the survey stands for the clean samples, and a challenge's task for a change. */
function scoresOf(collection: TaskCollection, solver: Solver, sent: SentTemperature, rows: Row[]): ModelScores {
  const needed = (rate: Rate | null, what: string): Rate => {
    if (rate) return rate;
    throw new Error(`No episode of ${solver.name} on ${what} could be scored (${rows[0].played[0].unscored}).`);
  };
  const bits = (isSet: (played: Played, place: number) => boolean): string =>
    rows.map(({ played: [played] }, place) => Number(isSet(played, place))).join('');
  const surveyed = collection.survey.length;
  const clean = needed(successOf(rows.slice(0, surveyed), 0), 'the survey');
  let end = surveyed;
  const challenges = collection.challenges.map(({ id, description, family, flipRate, tasks }) => {
    const from = end;
    end += tasks.length;
    const flips = needed(failuresOf(rows.slice(from, end), 0), `challenge ${id}`);
    const isOwn = (place: number): boolean => place >= from && place < end;
    const flipped = bits((played, place) => isOwn(place) && isFailure(played));
    const counted = bits(({ score }, place) => isOwn(place) && score !== null);
    return {
      id,
      description,
      family,
      flipRate: flips.value,
      flips,
      collectionFlipRate: flipRate,
      changed: flips.total,
      flipped,
      counted,
    };
  });
  const unscored = rows.filter(({ played: [{ score }] }) => score === null).length;
  return {
    model: { name: solver.name, sha256: hashOf(solver), preprocessing: describeSolver(solver, sent) },
    cleanAccuracy: clean.value,
    clean,
    right: bits(({ solved }, place) => solved && place < surveyed),
    counted: bits(({ score }, place) => score !== null && place < surveyed),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [
      ...temperatureWarnings(solver, sent),
      ...(unscored > 0 ? [`${count(unscored)} episodes of ${solver.name} are left out, since a call failed.`] : []),
    ],
  };
}

/** Plays a collection's tasks against agents of AEB_AGENTS, from this process. */
export async function scoreAgents(
  collection: TaskCollection,
  agents: string[],
  set: string[],
): Promise<{ scope: Scope; models: ModelScores[] }> {
  // One agent may be compared with itself under other settings.
  const models = agents.map((agent, place) => ({
    agent,
    ...(agents.indexOf(agent) < place && { name: `${agent}-${place + 1}` }),
  }));
  const solvers = agentConfigOf(await loadConfig({ config: { domain: collection.domain, models }, set })).models.map(
    solverOf,
  );
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const { AEB_AGENTS: file } = process.env;
  const roster = await Roster.read(file ? resolve(file) : undefined);
  const arena = new Arena({ roster, compute: computeHere, memory: NO_MEMORY, signal: ended.signal });
  try {
    const tasks = [...collection.survey, ...collection.challenges.flatMap((challenge) => challenge.tasks)];
    await checkTasks(arena, tasks);
    const temperatures = await arena.check(solvers);
    const orders = tasks.map(({ order }) => order);
    const scores = await Promise.all(
      solvers.map(async (each, place) =>
        scoresOf(collection, each, temperatures[place], await arena.play([each], orders)),
      ),
    );
    const { name, runId, digest } = collection;
    const scope: Scope = {
      formatVersion: REPLAY_FORMAT_VERSION,
      collection: { name, runId, digest, minFidelity: 0 },
      samples: { source: 'stored', count: tasks.length, sha256: hashOf(tasks) },
    };
    return { scope, models: scores };
  } finally {
    ended.abort();
    closeCallers();
  }
}
