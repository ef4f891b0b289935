import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { duration } from '../../core/util/format.js';
import { backoff, LONGEST_HOLD_MS, MOST_THROTTLED_TRIES } from '../../system/http/retry.js';
import type { Redactor } from '../../system/http/secrets.js';
import { type Attempt, type Chat, type ChatRequest, MAX_REPLY_CHARACTERS, type ToolCall } from './chat.js';
import type { AgentSettings } from './settings.js';

/** How a call ended, after all its tries. With a `problem` there is nothing to score, though maybe a cut-off text. */
export interface Answer {
  text: string;
  toolCalls?: ToolCall[];
  tokens: number;
  problem?: 'truncated' | 'empty' | 'timeout' | 'rejected' | 'fault';
  detail?: string;
}

type Failure = Exclude<Attempt, { kind: 'reply' }>;

/** The agent answers nothing at all. Its code has the run wait, as it does for any server that is away. */
class AgentAway extends Error {
  readonly code = 'OUTAGE';
}

/** A reply that is cut off is asked for once more, with so many times the room. */
const MORE_ROOM = 4;
/** As much as a task gives, since a reasoning model thinks before it says even "OK". */
const GREETING_TOKENS = 1000;
const CHARACTERS_PER_TOKEN = 4;

export function estimateTokens(texts: string[]): number {
  return Math.ceil(sum(texts.map(({ length }) => length)) / CHARACTERS_PER_TOKEN);
}

export function estimateExchange(
  { messages, tools }: Pick<ChatRequest, 'messages' | 'tools'>,
  { text, toolCalls }: Pick<Answer, 'text' | 'toolCalls'>,
): number {
  const calls = [tools, toolCalls, ...messages.map((each) => each.tool_calls)].map(
    (each) => JSON.stringify(each) ?? '',
  );
  return estimateTokens([...messages.map(({ content }) => content), text, ...calls]);
}

/** Calls one agent within its limits. It tells a request that fails from an agent that is away or wrongly set up. */
export class Caller {
  private readonly queue: PQueue;
  /** No call starts before this, on the clock of `performance.now`. */
  private nextStartAt = 0;

  constructor(
    private readonly name: string,
    private readonly chat: Chat,
    readonly settings: AgentSettings,
    readonly redact: Redactor,
  ) {
    this.queue = new PQueue({ concurrency: settings.concurrency });
  }

  /**
   * Throws a `UserError` unless the agent answers a greeting at this temperature. Returns the temperature that it
   * really gets, or null if it takes none.
   */
  async check(signal: AbortSignal, temperature = 0): Promise<number | null> {
    const attempt = await this.persist(this.greeting(temperature), signal, true);
    if (attempt.kind !== 'reply') throw this.mistake(attempt);
    return attempt.temperature === undefined ? temperature : attempt.temperature;
  }

  async ask(given: ChatRequest, signal: AbortSignal, scoresTruncated = false): Promise<Answer> {
    const { maxTokens: fixed, model } = this.settings;
    let request = { ...given, model: given.model ?? model, maxTokens: fixed ?? given.maxTokens };
    let tokens = 0;
    for (let isLast = false; ; isLast = true) {
      const attempt = await this.persist(request, signal);
      if (attempt.kind !== 'reply') return { text: '', tokens, ...(await this.blame(attempt, request, signal)) };
      tokens += attempt.tokens ?? estimateExchange(request, attempt);
      const toolCalls =
        request.tools && attempt.toolCalls?.map((call) => ({ ...call, arguments: this.redact.reply(call.arguments) }));
      const isTooLong = attempt.text.length > MAX_REPLY_CHARACTERS;
      const text = isTooLong ? '' : this.redact.reply(attempt.text);
      const isEmpty = text.trim() === '';
      if (attempt.truncated || isTooLong) {
        if (isLast || fixed || isTooLong)
          return { text, tokens, ...((isEmpty || !scoresTruncated) && { problem: 'truncated' }) };
        request = { ...request, maxTokens: MORE_ROOM * request.maxTokens };
      } else if (toolCalls) return { text, toolCalls, tokens };
      else if (!isEmpty) return { text, tokens };
      else if (isLast) return { text, tokens, problem: 'empty' };
    }
  }

  close(): void {
    this.chat.close?.();
  }

  private greeting(temperature: number, model = this.settings.model): ChatRequest {
    const messages = [{ role: 'user', content: 'Reply with the word OK.' } as const];
    return { messages, maxTokens: this.settings.maxTokens ?? GREETING_TOKENS, temperature, model };
  }

  /** A failure is the request's own only if the agent still answers another. */
  private async blame(
    failure: Failure,
    { temperature, model }: ChatRequest,
    signal: AbortSignal,
  ): Promise<Partial<Answer>> {
    if (failure.kind === 'throttled' || failure.kind === 'unreachable') throw new AgentAway(this.describe(failure));
    const other = await this.attempt(this.greeting(temperature, model), signal);
    if (other.kind === 'reply') return { problem: failure.kind, detail: this.redact.detail(failure.detail) };
    throw other.kind === 'rejected' ? this.mistake(other) : new AgentAway(this.describe(other));
  }

  private describe({ kind, detail }: Failure): string {
    const what = { rejected: 'rejects the request', throttled: 'is over its rate limit' }[kind as string];
    return `The agent "${this.name}" ${what ?? 'does not answer'} (${this.redact.detail(detail)}).`;
  }

  private mistake(failure: Failure): UserError {
    const fixes = { timeout: 'Raise its "timeoutSeconds"', throttled: 'Wait, or change its key' };
    const fix = 'fix' in failure ? failure.fix : (fixes[failure.kind as keyof typeof fixes] ?? this.chat.advice);
    return new UserError(`${this.describe(failure)} ${fix} in the file that AEB_AGENTS names.`);
  }

  /** Tries until it has a reply, or more tries would not help. `isFirst`: the agent has never been seen to work. */
  private async persist(request: ChatRequest, signal: AbortSignal, isFirst = false): Promise<Attempt> {
    for (let [faults, throttles] = [0, 0]; ; ) {
      const attempt = await this.attempt(request, signal);
      if (attempt.kind === 'reply' || attempt.kind === 'rejected') return attempt;
      if (isFirst && attempt.kind === 'unreachable') return attempt;
      const isThrottled = attempt.kind === 'throttled';
      if (isThrottled ? throttles++ >= MOST_THROTTLED_TRIES : faults++ >= this.settings.retries) return attempt;
      // A wait that the server has named is kept before the next start.
      if (!attempt.waitMs) await sleep(backoff((isThrottled ? throttles : faults) - 1), null, { signal });
    }
  }

  private hold(ms: number): void {
    this.nextStartAt = Math.max(this.nextStartAt, performance.now() + ms);
  }

  /** One try, once the agent's limits allow it. */
  private attempt(request: ChatRequest, signal: AbortSignal): Promise<Attempt> {
    return this.queue.add(
      async () => {
        while (performance.now() < this.nextStartAt)
          await sleep(this.nextStartAt - performance.now(), null, { signal });
        this.hold(60_000 / (this.settings.requestsPerMinute ?? Infinity));
        const attempt = await this.send(request, signal);
        // Held before the next call in the queue can start.
        if ('waitMs' in attempt) this.hold(Math.min(attempt.waitMs ?? 0, LONGEST_HOLD_MS));
        return attempt;
      },
      { signal },
    );
  }

  private async send(request: ChatRequest, signal: AbortSignal): Promise<Attempt> {
    const { timeoutSeconds } = this.settings;
    const own = new AbortController();
    const abort = (): void => own.abort();
    const timer = setTimeout(abort, 1000 * timeoutSeconds);
    signal.addEventListener('abort', abort);
    try {
      signal.throwIfAborted();
      const attempt = await this.chat.send(request, own.signal);
      if (attempt.kind !== 'reply') own.signal.throwIfAborted();
      return attempt;
    } catch (error) {
      signal.throwIfAborted();
      if (!own.signal.aborted) throw error;
      return { kind: 'timeout', detail: `no reply in ${duration(timeoutSeconds)}` };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }
}
