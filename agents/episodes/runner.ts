import PQueue from 'p-queue';
import { clamp } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';
import type { AgentsFile } from '../../models/chat/agents-file.js';
import { type Answer, estimateExchange, estimateTokens } from '../../models/chat/caller.js';
import type { ChatRequest } from '../../models/chat/chat.js';
import { LoadCache } from '../../system/cache.js';
import type { Episode, Exchange, Message } from '../families/conversation.js';
import type { Task } from '../families/family.js';
import { type TaskSpec, taskId } from '../families/task-space.js';
import type { OwnView } from '../own-tasks/changes/index.js';
import type { EnvironmentsFile } from '../own-tasks/environments/file.js';
import { playOwnTask } from '../own-tasks/episode.js';
import type { ChangedTask } from '../own-tasks/task.js';
import { clerkReply } from '../solvers/scripted/clerk.js';
import { scriptedAgent } from '../solvers/scripted/index.js';
import {
  helperOf,
  preambleOf,
  type SentTemperature,
  type Solver,
  scriptedSettings,
  withSystemPrompt,
} from '../solvers/solver.js';
import { excerptOf } from './excerpt.js';
import type { Compute } from './jobs.js';
import { type EpisodeResult, isFailure, type TaskResult, tokensOf } from './results.js';

/** Where replies and episodes are kept, so that none is paid for twice. Where two writes race, both get the first. */
export interface EpisodeStore {
  episode(key: string): Promise<EpisodeResult | undefined>;
  saveEpisode(key: string, solver: string, played: EpisodeResult): Promise<EpisodeResult>;
  replies(episode: string): Promise<Map<string, Answer>>;
  saveReply(episode: string, seat: string, answer: Answer): Promise<Answer>;
}

export const NO_STORE: EpisodeStore = {
  episode: async () => undefined,
  saveEpisode: async (_key, _solver, played) => played,
  replies: async () => new Map(),
  saveReply: async (_episode, _seat, answer) => answer,
};

export interface RunnerParts {
  agents: AgentsFile;
  environments: EnvironmentsFile;
  compute: Compute;
  store: EpisodeStore;
  signal: AbortSignal;
}

export interface PlayOptions {
  /** Tokens. The tasks are played in their order until these are used up. */
  allowance?: number;
  /** The tokens of the dearest such task so far, where some have been played. */
  known?: number;
  onProgress?(fraction: number): void;
}

type Outcome = { played: EpisodeResult; transcript: Exchange[] };

/** Enough to keep any agent's `concurrency` busy. */
const TASKS_AT_ONCE = 256;
const LARGEST_WAVE = 64;
const JUDGE_TOKENS = 500;

function outcomeOf({ transcript, ...episode }: Episode, tokens: number, calls: number): Outcome {
  return { played: { ...episode, tokens, calls }, transcript };
}

/** Leaves out what a solver has learnt for other families, so that their episodes stand. */
function keyOf(solver: Solver, family: string, what: unknown): string {
  return hashOf([{ ...solver, lessons: preambleOf(solver, family) }, what]).slice(0, 32);
}

/** Plays tasks against solvers. What it gives never depends on the order in which replies come. */
export class EpisodeRunner {
  private readonly tasks = new LoadCache<Task | string>(4 * TASKS_AT_ONCE);
  private readonly playing = new LoadCache<EpisodeResult>(4 * TASKS_AT_ONCE);
  private readonly queue = new PQueue({ concurrency: TASKS_AT_ONCE });

  constructor(readonly parts: RunnerParts) {}

  /** Throws a `UserError` unless each of these agents answers. Returns the temperatures that they really get. */
  check(solvers: Pick<Solver, 'agent' | 'temperature'>[]): Promise<SentTemperature[]> {
    const { agents, signal } = this.parts;
    return Promise.all(
      solvers.map(async ({ agent, temperature }) =>
        scriptedSettings(agent) ? temperature : (await agents.caller(agent)).check(signal, temperature),
      ),
    );
  }

  task(spec: TaskSpec): Promise<Task | string> {
    return this.tasks.get(taskId(spec), () => this.parts.compute('makeTask', spec));
  }

  /** A row for each task, or for as many of the first as the allowance pays for. */
  async play(
    solvers: Solver[],
    specs: TaskSpec[],
    { allowance, known = 0, onProgress }: PlayOptions = {},
  ): Promise<TaskResult[]> {
    let done = 0;
    const rowOf = async (spec: TaskSpec): Promise<TaskResult> => {
      const row = await this.queue.add(() => this.row(solvers, spec), { signal: this.parts.signal });
      onProgress?.(++done / specs.length);
      return row;
    };
    if (allowance === undefined) return Promise.all(specs.map(rowOf));
    // In waves that the allowance will pay for. Stored episodes count too, so a resumed run stops at the same task.
    const rows: TaskResult[] = [];
    for (let [spent, dearest] = [0, known]; rows.length < specs.length; ) {
      const left = allowance - spent;
      if (left <= 0 || left < dearest) break;
      const size = clamp(Math.min(rows.length, Math.floor(left / (2 * dearest + 1))), 1, LARGEST_WAVE);
      for (const row of await Promise.all(specs.slice(rows.length, rows.length + size).map(rowOf))) {
        rows.push(row);
        [spent, dearest] = [spent + tokensOf([row]), Math.max(dearest, tokensOf([row]))];
      }
    }
    return rows;
  }

  /** Of an episode that has been played; it makes no call. */
  async transcript(solver: Solver, spec: TaskSpec): Promise<Exchange[]> {
    const task = await this.task(spec);
    return typeof task === 'string' ? [] : (await this.perform(solver, spec, task)).transcript;
  }

  /** One call that belongs to no task, as a challenger's. `purpose` tells calls with the same prompt apart. */
  async ask(solver: Solver, purpose: string, prompt: string, maxTokens: number): Promise<Answer> {
    const { store } = this.parts;
    const key = keyOf(solver, '', [purpose, prompt]);
    const messages: Message[] = [...preambleOf(solver, ''), { role: 'user', content: prompt }];
    const settings = scriptedSettings(solver.agent);
    const text = settings && (await scriptedAgent(settings)(messages, { seat: purpose, maxTokens }));
    const answer: Answer =
      text === null
        ? ((await store.replies(key)).get(purpose) ?? (await this.call(solver, key, purpose, { messages, maxTokens })))
        : { text, tokens: estimateTokens([prompt, text]) };
    await store.saveEpisode(key, solver.name, { score: null, solved: false, tokens: answer.tokens, calls: 1 });
    return answer;
  }

  private async row(solvers: Solver[], spec: TaskSpec): Promise<TaskResult> {
    const { store } = this.parts;
    const task = await this.task(spec);
    if (typeof task === 'string') {
      const unplayed = { score: null, solved: false, unscored: 'malformed', failure: task, tokens: 0, calls: 0 };
      return { spec, chance: 0, played: solvers.map(() => unplayed) };
    }
    const played = solvers.map((solver) => {
      const key = keyOf(solver, spec.family, spec);
      return this.playing.get(
        key,
        async () =>
          (await store.episode(key)) ??
          store.saveEpisode(key, solver.name, (await this.perform(solver, spec, task)).played),
      );
    });
    return { spec, chance: task.chance, played: await Promise.all(played) };
  }

  private async perform(solver: Solver, spec: TaskSpec, task: Task): Promise<Outcome> {
    if (spec.own) return this.performOwn(solver, spec, spec.own, task.view as OwnView);
    const { compute, store } = this.parts;
    const preamble = preambleOf(solver, spec.family);
    const settings = scriptedSettings(solver.agent);
    if (settings) {
      const { episode, tokens, calls } = await compute('playScripted', { task, settings, preamble });
      return outcomeOf(episode, tokens, calls);
    }
    const key = keyOf(solver, spec.family, spec);
    const stored = await store.replies(key);
    const replies = new Map<string, string>();
    for (let tokens = 0; ; ) {
      const turn = await compute('advanceEpisode', { task, replies });
      if ('episode' in turn) return outcomeOf(turn.episode, tokens, replies.size);
      const answers = await Promise.all(
        turn.wanted.map(
          ({ seat, messages, maxTokens }) =>
            stored.get(seat) ?? this.call(solver, key, seat, { messages: [...preamble, ...messages], maxTokens }),
        ),
      );
      for (const [i, answer] of answers.entries()) {
        replies.set(turn.wanted[i].seat, answer.text);
        tokens += answer.tokens;
      }
      const failed = answers.find(({ problem }) => problem);
      if (!failed) continue;
      const played = { score: null, solved: false, unscored: failed.problem, failure: failed.detail };
      return { played: { ...played, tokens, calls: replies.size }, transcript: [] };
    }
  }

  private async performOwn(solver: Solver, spec: TaskSpec, own: ChangedTask, view: OwnView): Promise<Outcome> {
    const { environments, store } = this.parts;
    const [key, scripted] = [keyOf(solver, spec.family, spec), scriptedSettings(solver.agent)];
    const stored = scripted ? new Map<string, Answer>() : await store.replies(key);
    const { played, transcript } = await playOwnTask(own, view, spec.seed, {
      environment: own.environment ? await environments.open(own.environment) : null,
      judge: (prompt) => this.ask(helperOf(own.judge ?? '', 'judge'), 'grade', prompt, JUDGE_TOKENS),
      agent: async (seat, given) => {
        const request = { ...given, messages: withSystemPrompt(solver, given.messages) };
        if (!scripted) return stored.get(seat) ?? this.call(solver, key, seat, request);
        const reply =
          scripted.kind === 'clerk'
            ? clerkReply(request, scripted.weakness)
            : { text: await scriptedAgent(scripted)(request.messages, { seat, ...request }) };
        return { ...reply, tokens: estimateExchange(request, reply) };
      },
    });
    return { played: isFailure(played) ? { ...played, transcript: excerptOf(transcript) } : played, transcript };
  }

  private async call(
    solver: Solver,
    key: string,
    seat: string,
    given: Pick<ChatRequest, 'messages' | 'tools' | 'maxTokens'>,
  ): Promise<Answer> {
    const { agents, store, signal } = this.parts;
    const request = { ...given, temperature: solver.temperature, model: solver.trained?.model };
    const caller = await agents.caller(solver.agent);
    return store.saveReply(key, seat, await caller.ask(request, signal, solver.truncated === 'score'));
  }
}
