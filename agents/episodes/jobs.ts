import { setImmediate as nextTurn } from 'node:timers/promises';
import { estimateTokens } from '../../models/chat/caller.js';
import type { Call, Episode, Message } from '../families/conversation.js';
import type { Task, WorkedExample } from '../families/family.js';
import { environmentOf, familyNamed, generateTask, playEpisode } from '../families/index.js';
import { verifyProposal } from '../families/proposal.js';
import type { TaskSpec } from '../families/task-space.js';
import { makeOwnTask } from '../own-tasks/changes/index.js';
import { scriptedAgent } from '../solvers/scripted/index.js';
import type { ScriptedSettings } from '../solvers/solver.js';

interface WantedCall extends Call {
  messages: Message[];
}

/** A text says why a challenger's program or a template gives no task. */
async function makeTask({ family, parameters, seed, proposal, own }: TaskSpec): Promise<Task | string> {
  if (own) return makeOwnTask(own, seed);
  if (proposal === undefined) return generateTask(familyNamed(family), seed, parameters);
  const verified = await verifyProposal(proposal, seed);
  return 'task' in verified ? verified.task : verified.problem;
}

/** Plays an episode from its start as far as these replies go. It ends, or names the calls that it waits for. */
async function advanceEpisode(input: {
  task: Task;
  replies: Map<string, string>;
}): Promise<{ episode: Episode } | { wanted: WantedCall[] }> {
  const wanted: WantedCall[] = [];
  return new Promise((resolve, reject) => {
    const played = playEpisode(input.task, (messages, call) => {
      const reply = input.replies.get(call.seat);
      if (reply !== undefined) return Promise.resolve(reply);
      if (wanted.push({ ...call, messages }) === 1) void nextTurn().then(() => resolve({ wanted }));
      return new Promise(() => {});
    });
    played.then((episode) => resolve({ episode }), reject);
  });
}

async function playScripted(input: {
  task: Task;
  settings: ScriptedSettings;
  preamble: Message[];
}): Promise<{ episode: Episode; tokens: number; calls: number }> {
  const agent = scriptedAgent(input.settings);
  let [tokens, calls] = [0, 0];
  const episode = await playEpisode(input.task, async (own, call) => {
    const messages = [...input.preamble, ...own];
    const reply = await agent(messages, call);
    tokens += estimateTokens([...messages.map(({ content }) => content), reply]);
    calls++;
    return reply;
  });
  return { episode, tokens, calls };
}

async function workedExample(task: Task): Promise<WorkedExample> {
  return environmentOf(task).example(task);
}

/** All that may run the sandbox, which blocks its process. A worker runs these in its compute processes. */
export const EPISODE_JOBS = { makeTask, advanceEpisode, playScripted, workedExample };

type Jobs = typeof EPISODE_JOBS;
export type Compute = <K extends keyof Jobs>(
  name: K,
  input: Parameters<Jobs[K]>[0],
) => Promise<Awaited<ReturnType<Jobs[K]>>>;

export const computeHere = ((name: keyof Jobs, input: never) => EPISODE_JOBS[name](input)) as Compute;
