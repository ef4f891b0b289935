import { together } from '../../core/util/together.js';
import type { Agent, Episode, Exchange } from './family.js';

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
