import type { ParameterSpec, ParameterValues } from '../../core/recipes/operator.js';
import { fromUnit, toUnit } from '../../core/recipes/recipe.js';

export interface Message {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

export interface Call {
  /** Such as `Ada, round 2`: unique within an episode and the same on every replay, so it can key a stored reply. */
  seat: string;
  /** Room for a little reasoning and the answer. */
  maxTokens: number;
}

/**
 * Messages in, text out, no memory. An episode sends one user message that holds all that the seat may know, so a
 * system prompt and worked examples can go before it. What the agent throws ends the episode unscored.
 */
export type Agent = (messages: Message[], call: Call) => Promise<string>;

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

export interface Exchange {
  seat: string;
  prompt: string;
  reply: string;
}

export interface Episode {
  /** 0 to 1. */
  score: number;
  /** The family's pass mark. Where a family is pass or fail, `score` is this as 0 or 1. */
  solved: boolean;
  /** One value for each of the family's `measures`; null where it is undefined for this episode. */
  measures: Record<string, number | null>;
  /** Why it was not solved, in a sentence. */
  failure?: string;
  /** In an order that does not depend on which reply came first. */
  transcript: Exchange[];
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
  /** Each measure's name and meaning. */
  measures: Record<string, string>;
  /** The same replies give the same episode on every machine. */
  play(task: Task<View, Truth>, agent: Agent): Promise<Episode>;
  /** The most calls that an episode makes. */
  calls(task: Task<View, Truth>): number;
  example(task: Task<View, Truth>): WorkedExample;
  /** Missing where the answer is code, which only the sandbox can score. */
  singleTurn?(task: Task<View, Truth>): SingleTurn;
}

/** A game whose tasks come from a generator. Each gene is easiest at its `min`. */
export interface Family<View = unknown, Truth = unknown> extends Environment<View, Truth> {
  genes: ParameterSpec[];
  generate(seed: number, parameters: ParameterValues): Task<View, Truth>;
}

/** The point of [0, 1]^d that a variant stands at, in the order of the genes. */
export function pointOf(genes: ParameterSpec[], parameters: ParameterValues): number[] {
  return genes.map((gene) => toUnit(gene, parameters[gene.name]));
}

export function parametersAt(genes: ParameterSpec[], point: number[]): ParameterValues {
  return Object.fromEntries(genes.map((gene, i) => [gene.name, fromUnit(gene, point[i])]));
}
