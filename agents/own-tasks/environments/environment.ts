import type { Fields, Json, OwnTask } from '../task.js';

export interface Tool {
  name: string;
  description: string;
  /** A JSON schema of its arguments. */
  parameters: Record<string, unknown>;
  /** Whether it changes nothing. */
  readOnly: boolean;
}

/** A call that really ran. */
export interface MadeCall {
  name: string;
  arguments: Fields;
}

/** All that an episode leaves to be graded. */
export interface Finish {
  reply: string;
  calls: MadeCall[];
  state: Json;
}

/** A tool that hangs, or a grader that throws. The episode is then unscored, and never a pass. */
export class EnvironmentFailure extends Error {
  constructor(
    readonly kind: 'tool' | 'grader',
    message: string,
  ) {
    super(message);
  }
}

/** One episode's use of an environment, from a state of its own. */
export interface Session {
  /** A tool's own refusal is a result, `{ error }`. */
  call(call: MadeCall): Promise<Json>;
  state(): Promise<Json>;
  /** Why the episode is not solved; undefined if it is. */
  grade(task: OwnTask, finish: Finish): Promise<string | undefined>;
}

export interface Offer {
  tools: Tool[];
  grades: boolean;
  generates: boolean;
  /** Whether a session can tell its final state. */
  hasState: boolean;
}

/** The code that own tasks need: tools, a grader, a generator. */
export interface Environment {
  offer(): Promise<Offer>;
  generate(seed: number): Promise<unknown>;
  during<T>(state: Json, episode: (session: Session) => Promise<T>): Promise<T>;
  close(): void;
}

/** What a user's module exports. A built-in environment has the same form. */
export interface EnvironmentModule {
  tools?: Record<string, Partial<Omit<Tool, 'name'>> & { run(given: never, state: never): unknown }>;
  grade?(episode: Finish & { task: OwnTask }): unknown;
  /** `random` gives numbers from 0 to 1, the same for the same task. */
  generate?(random: () => number): unknown;
}
