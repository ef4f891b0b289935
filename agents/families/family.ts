import type { ParameterSpec, ParameterValues } from '../../core/recipes/operator.js';
import type { Random } from '../../core/util/random.js';
import type { Conversation, Episode } from './conversation.js';

export const MEMBER_NAMES = ['Ada', 'Ben', 'Cleo', 'Dev', 'Eli', 'Fay', 'Gus', 'Hana'];

/** Plain JSON. */
export interface Task<View = unknown, Truth = unknown> {
  family: string;
  seed: number;
  parameters: ParameterValues;
  /** What the prompts are made of. */
  view: View;
  /** Never shown to an agent. */
  truth: Truth;
  /** The expected score of an agent that guesses in the right format. */
  chance: number;
  /** The task's content without the instructions that all tasks share, for finding repeats. */
  text: string;
}

/** A prompt and a right reply to it. */
export interface WorkedExample {
  prompt: string;
  reply: string;
}

/** A task as one question whose reply ends with the line `ANSWER: <target>`. */
export interface SingleTurn {
  input: string;
  target: string;
}

/** How tasks of one kind are played and scored. */
export interface Environment<View = unknown, Truth = unknown> {
  name: string;
  summary: string;
  /** The same replies give the same episode on every machine. */
  play(task: Task<View, Truth>, conversation: Conversation): Promise<Episode>;
  example(task: Task<View, Truth>): WorkedExample;
  /** Missing where the answer is code, which only the sandbox can score. */
  singleTurn?(task: Task<View, Truth>): SingleTurn;
}

/** An environment whose tasks come from a generator. Each gene is easiest at its `min`. */
export interface Family<View = unknown, Truth = unknown> extends Environment<View, Truth> {
  genes: ParameterSpec[];
  /** One try at a task. It gives nothing for a draw that it rejects, and is then called again. */
  draw(
    parameters: ParameterValues,
    random: Random,
  ): Omit<Task<View, Truth>, 'family' | 'seed' | 'parameters'> | undefined;
}
