import { range, sum } from '../../../core/util/arrays.js';
import { numbersOf, spoken } from '../replies.js';
import { PROBLEMS, type ProblemName, type Shape } from './problems.js';

export interface Team {
  problem: ProblemName;
  shape: Shape;
  names: string[];
  shards: number[][];
}

/** One message to one member: a broadcast is one of these for each. */
export interface Delivery {
  round: number;
  from: number;
  to: number;
  text: string;
}

export const MESSAGE_LENGTH = 120;

export function bytesOf(deliveries: Delivery[]): number {
  return sum(deliveries.map(({ text }) => Buffer.byteLength(text)));
}

export function messageLine(names: string[], to: number | 'all', numbers: number[]): string {
  return `TO ${to === 'all' ? 'ALL' : names[to]}: ${numbers.join(' ')}`;
}

/** The messages in a reply. A member gets one from each sender in a round: the last, since drafts come first. */
export function deliveriesIn(reply: string, { problem, names }: Team, from: number, round: number): Delivery[] {
  const texts = new Map<number, string>();
  for (const line of spoken(reply).split('\n')) {
    const match = /^[\s>"-]*(?:\d+[.)]\s*)?to\s([^:]{1,80}):(.*)/i.exec(line.replace(/[*`]/g, ''));
    const text = match?.[2].trim().replace(/"$/, '').slice(0, MESSAGE_LENGTH);
    if (!match || !text) continue;
    const addressed = match[1].toLowerCase().split(/\W+/);
    for (const [to, name] of names.entries()) {
      const inReach = PROBLEMS[problem].neighboursOnly ? Math.abs(to - from) === 1 : to !== from;
      if (inReach && [name.toLowerCase(), 'all', 'everyone'].some((word) => addressed.includes(word))) {
        texts.set(to, text);
      }
    }
  }
  return [...texts].map(([to, text]) => ({ round, from, to, text }));
}

/** What the problem's own protocol sends. */
export function referenceDeliveries(team: Team): Delivery[] {
  const { send, rounds } = PROBLEMS[team.problem];
  const deliveries: Delivery[] = [];
  for (const round of range(rounds(team.shape.members), 1)) {
    const sent = team.shards.flatMap((own, member) => {
      const heard = deliveries.filter(({ to }) => to === member).flatMap(({ text }) => numbersOf(text));
      const message = send({ ...team.shape, member, own, heard }, round);
      return message ? deliveriesIn(messageLine(team.names, message.to, message.numbers), team, member, round) : [];
    });
    deliveries.push(...sent);
  }
  return deliveries;
}
