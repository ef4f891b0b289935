import { together } from '../../core/util/together.js';
import type { Message } from '../../models/chat/chat.js';

export type { Message };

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
  /** The family's own figures (docs/reference/agent-tasks.md); null where one is undefined for this episode. */
  measures: Record<string, number | null>;
  /** Why it was not solved, in a sentence. */
  failure?: string;
  /** In an order that does not depend on which reply came first. */
  transcript: Exchange[];
}

export type Question = Pick<Exchange, 'seat' | 'prompt'>;

/** The calls of one episode, and their record. */
export class Conversation {
  readonly transcript: Exchange[] = [];

  constructor(private readonly agent: Agent) {}

  /** Asks all at once. If a call fails, the others end first, so that no reply that was paid for is dropped. */
  async askAll(questions: Question[], maxTokens: number): Promise<string[]> {
    const replies = await together(
      questions.map(async ({ seat, prompt }) => this.agent([{ role: 'user', content: prompt }], { seat, maxTokens })),
    );
    this.transcript.push(...questions.map((question, i) => ({ ...question, reply: replies[i] })));
    return replies;
  }

  async ask(prompt: string, maxTokens: number): Promise<string> {
    const [reply] = await this.askAll([{ seat: 'solver', prompt }], maxTokens);
    return reply;
  }

  /** The episode is solved unless there is a `failure`. */
  end(score: number, measures: Episode['measures'], failure?: string): Episode {
    return { score, solved: !failure, measures, ...(failure && { failure }), transcript: this.transcript };
  }
}
