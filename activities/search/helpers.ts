// A generation of a second or less is too short for Temporal to share out. So idle workers take its jobs directly. A
// job depends on its input alone, and one that is late or lost is simply run where the search is.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';
import type { Messages } from '../../db/messages.js';
import type { Scored, TrialJob } from '../../engine/jobs/measure.js';

const CALL_EVERY_MS = 1000;
const OFFER_HOLDS_MS = 3000;
/** How long a search that has no helper waits for the answers to its call. */
const ANSWER_MS = 50;
/** A job is late after so many times its expected time, and this many seconds. */
const LATE = { factor: 4, seconds: 0.25 };
/** A helper that has failed a job, or has not answered for so long, is left alone for as long. */
const GIVE_UP_MS = 30_000;

type Message =
  | { kind: 'call'; from: string }
  | { kind: 'offer'; from: string; processes: number }
  | { kind: 'job'; from: string; id: number; trials: TrialJob[] }
  | { kind: 'done'; id: number; scored: Scored | null };

interface Helper {
  name: string;
  processes: number;
  busy: number;
  offeredAt: number;
  failedAt: number;
}

export interface HelperSetup {
  messages: Messages;
  /** Workers help each other only if they agree in this: the same release, and the same Temporal namespace. */
  team: string;
  /** This worker's. */
  processes: number;
  /** Whether it has no work of its own. */
  isIdle(): boolean;
  score(trials: TrialJob[]): Promise<Scored>;
}

/** Both sides: this worker's helpers, and its help to others. */
export class Helpers {
  private readonly name = `aeb_${randomUUID()}`;
  private readonly everyone: string;
  private readonly known = new Map<string, Helper>();
  private readonly sent = new Map<number, (scored: Scored | null) => void>();
  private readonly waiting: ((helper: Helper | null) => void)[] = [];
  private busyHere = 0;
  private lastId = 0;
  private calledAt = -Infinity;

  constructor(private readonly setup: HelperSetup) {
    this.everyone = `aeb_${hashOf(setup.team).slice(0, 32)}`;
  }

  async listen(): Promise<void> {
    for (const channel of [this.everyone, this.name])
      await this.setup.messages.listen(channel, (message) => this.receive(message as Message));
  }

  /** Of the workers that are helping now. */
  get processes(): number {
    return sum(this.present().map(({ processes }) => processes));
  }

  /** Asks for help, as a search does before each generation. */
  async call(): Promise<void> {
    if (performance.now() - this.calledAt < CALL_EVERY_MS) return;
    this.calledAt = performance.now();
    this.send(this.everyone, { kind: 'call', from: this.name });
    if (this.processes === 0) await sleep(ANSWER_MS);
  }

  /** Scores on the next free process, here or at a helper. `seconds` is how long that should take. */
  async score(trials: TrialJob[], seconds: number, scoreHere: () => Promise<Scored>): Promise<Scored> {
    const helper = await new Promise<Helper | null>((resolve) => {
      this.waiting.push(resolve);
      this.dispatch();
    });
    const scored = helper && (await this.scoreAt(helper, trials, seconds));
    if (scored) return scored;
    if (helper) this.busyHere++;
    return scoreHere().finally(() => {
      this.busyHere--;
      this.dispatch();
    });
  }

  private present(): Helper[] {
    const now = performance.now();
    return [...this.known.values()].filter(
      ({ offeredAt, failedAt }) => now - offeredAt < OFFER_HOLDS_MS && now - failedAt > GIVE_UP_MS,
    );
  }

  private dispatch(): void {
    while (this.waiting.length > 0) {
      const isFreeHere = this.busyHere < this.setup.processes;
      const helper = isFreeHere ? null : this.present().find(({ busy, processes }) => busy < processes);
      if (helper === undefined) return;
      if (helper) helper.busy++;
      else this.busyHere++;
      this.waiting.shift()?.(helper);
    }
  }

  /** Null if it fails or is late. A late helper, which may be loading the model, gets no more until it has answered. */
  private scoreAt(helper: Helper, trials: TrialJob[], seconds: number): Promise<Scored | null> {
    const id = ++this.lastId;
    return new Promise((resolve) => {
      const lateMs = 1000 * (LATE.seconds + LATE.factor * seconds);
      const timers = [setTimeout(resolve, lateMs, null), setTimeout(() => end(null), lateMs + GIVE_UP_MS).unref()];
      const end = (scored: Scored | null): void => {
        for (const timer of timers) clearTimeout(timer);
        this.sent.delete(id);
        helper.busy--;
        if (!scored) helper.failedAt = performance.now();
        resolve(scored);
        this.dispatch();
      };
      this.sent.set(id, end);
      this.send(helper.name, { kind: 'job', from: this.name, id, trials });
    });
  }

  private receive(message: Message): void {
    const { processes, isIdle, score } = this.setup;
    if (message.kind === 'done') this.sent.get(message.id)?.(message.scored);
    else if (message.kind === 'offer') {
      const helper = this.known.get(message.from) ?? { name: message.from, busy: 0, failedAt: -Infinity };
      this.known.set(
        message.from,
        Object.assign(helper, { processes: message.processes, offeredAt: performance.now() }),
      );
      this.dispatch();
    } else if (message.kind === 'job') {
      // The search meets any error again when it runs the job itself.
      const scoring = score(message.trials).catch(() => null);
      void scoring.then((scored) => this.send(message.from, { kind: 'done', id: message.id, scored }));
    } else if (message.from !== this.name && isIdle())
      this.send(message.from, { kind: 'offer', from: this.name, processes });
  }

  private send(channel: string, message: Message): void {
    this.setup.messages.send(channel, message).catch(() => {});
  }
}
