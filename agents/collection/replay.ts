import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { type OpenedCollection, type ScoringOptions, settingsFor } from '../../collections/replay/open.js';
import { type ModelScores, REPLAY_FORMAT_VERSION, type Scope } from '../../collections/replay/result.js';
import type { Rate } from '../../core/statistics/index.js';
import { tally } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { readConfig } from '../../engine/config-file.js';
import { AgentsFile, closeCallers } from '../../models/chat/agents-file.js';
import { checkedAgentConfig } from '../config.js';
import { computeHere } from '../episodes/jobs.js';
import {
  type EpisodeResult,
  isFailure,
  isMeasuredOn,
  rateOrBound,
  scoredOf,
  type TaskResult,
} from '../episodes/results.js';
import { EpisodeRunner, NO_STORE } from '../episodes/runner.js';
import { familyNamed, strayGene } from '../families/index.js';
import { fingerprintOf } from '../families/task-space.js';
import { closeEnvironments, EnvironmentsFile } from '../own-tasks/environments/file.js';
import { describeSolver, type SentTemperature, type Solver, solverOf, temperatureWarnings } from '../solvers/solver.js';
import { describeUnscored } from '../statistics/unscored.js';
import { type ListedTask, readTaskCollection, type TaskCollection } from './manifest.js';
import { checksDespiteUnscored } from './unscored.js';

async function checkTasks(runner: EpisodeRunner, tasks: ListedTask[]): Promise<void> {
  for (const { order: spec, fingerprint } of tasks) {
    const isInRange = spec.own || spec.proposal !== undefined || !strayGene(familyNamed(spec.family), spec.parameters);
    if (isInRange && fingerprintOf(await runner.task(spec)) === fingerprint) continue;
    throw new UserError(
      `This aeb does not make the collection's tasks of ${spec.family} as they were exported. Replay it unedited, with the version that exported it.`,
    );
  }
}

function unscoredWarnings({ name }: Solver, rows: TaskResult[]): string[] {
  const causes = tally(rows.flatMap(({ played }) => played[0].unscored ?? []));
  const unscored = Object.fromEntries(causes);
  return causes.size > 0 ? [describeUnscored({ model: name, episodes: rows.length, unscored })] : [];
}

/** In a replay's format, `clean` and `right` are of the survey, and a flip is a failed task of a challenge. */
function scoresOf(collection: TaskCollection, solver: Solver, sent: SentTemperature, rows: TaskResult[]): ModelScores {
  const bits = (from: number, to: number, isSet: (played: EpisodeResult) => boolean): string =>
    rows.map(({ played: [played] }, place) => Number(place >= from && place < to && isSet(played))).join('');
  const coverage = (from: number, to: number): Pick<ModelScores, 'counted' | 'unscored'> => ({
    counted: bits(from, to, ({ score }) => score !== null),
    unscored: bits(from, to, ({ score }) => score === null),
  });
  const surveyed = collection.survey.length;
  const warnings = unscoredWarnings(solver, rows);
  if (scoredOf(rows.slice(surveyed), 0).length === 0)
    throw new UserError(`No task of a challenge could be scored. ${warnings[0]}`);
  const survey = rows.slice(0, surveyed);
  const clean = rateOrBound(survey, 0, ({ solved }) => solved) as Rate;
  if (!isMeasuredOn(survey, 0))
    warnings.push(`The clean accuracy of ${solver.name} is only a lower bound: most of the survey is unscored.`);
  let end = surveyed;
  const challenges = collection.challenges.map(({ id, description, family, flipRate, tasks }) => {
    const from = end;
    end += tasks.length;
    const own = rows.slice(from, end);
    const [flips, changed] = [rateOrBound(own, 0, isFailure) as Rate, scoredOf(own, 0).length];
    return {
      id,
      description,
      family,
      flipRate: flips.value,
      flips,
      collectionFlipRate: flipRate,
      changed,
      validShare: changed / own.length,
      measured: isMeasuredOn(own, 0),
      flipped: bits(from, end, isFailure),
      ...coverage(from, end),
    };
  });
  return {
    model: { name: solver.name, sha256: hashOf(solver), preprocessing: describeSolver(solver, sent) },
    cleanAccuracy: clean.value,
    clean,
    right: bits(0, surveyed, ({ solved }) => solved),
    ...coverage(0, surveyed),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [...temperatureWarnings(solver, sent), ...warnings],
  };
}

/** Plays a collection's tasks against agents of AEB_AGENTS, from this process. */
async function scoreAgents(
  collection: TaskCollection,
  names: string[],
  set: string[],
): Promise<{ scope: Scope; models: ModelScores[] }> {
  // One agent may be compared with itself under other settings.
  const models = names.map((agent, place) => ({
    agent,
    ...(names.indexOf(agent) < place && { name: `${agent}-${place + 1}` }),
  }));
  const solvers = checkedAgentConfig(
    await readConfig({ config: { domain: collection.domain, models }, set }),
  ).models.map(solverOf);
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const [agentsFile, environmentsFile] = [process.env.AEB_AGENTS, process.env.AEB_ENVIRONMENTS].map((path) =>
    path ? resolve(path) : undefined,
  );
  const [agents, environments] = [await AgentsFile.read(agentsFile), new EnvironmentsFile(environmentsFile)];
  const runner = new EpisodeRunner({
    agents,
    environments,
    compute: computeHere,
    store: NO_STORE,
    signal: ended.signal,
  });
  try {
    const tasks = [...collection.survey, ...collection.challenges.flatMap((challenge) => challenge.tasks)];
    await checkTasks(runner, tasks);
    const temperatures = await runner.check(solvers);
    const specs = tasks.map(({ order }) => order);
    const scores = await Promise.all(
      solvers.map(async (each, place) =>
        scoresOf(collection, each, temperatures[place], await runner.play([each], specs)),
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
    closeEnvironments();
  }
}

export async function openTaskCollection({
  collection: folder,
  data,
  detect,
  set = [],
}: ScoringOptions): Promise<OpenedCollection> {
  if (data || detect) throw new UserError(`${folder} holds tasks for agents. Leave out --data and --detect.`);
  const collection = await readTaskCollection(folder);
  return {
    digest: collection.digest,
    score: (names, isBaseline) =>
      scoreAgents(collection, names, settingsFor(isBaseline ? [0] : [...names.keys()], set)),
    checks: checksDespiteUnscored,
  };
}
