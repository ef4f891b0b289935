import { isDeepStrictEqual } from 'node:util';
import { chunks, range } from '../../../core/util/arrays.js';
import type { Family, SingleTurn, Task } from '../family.js';
import { MEMBER_NAMES } from '../family.js';
import { answerLine, answerWith, numbersIn } from '../replies.js';
import { bytesOf, type Delivery, deliveriesIn, MESSAGE_LENGTH, referenceDeliveries, type Team } from './network.js';
import { LEVELS, PROBLEMS } from './problems.js';

const MAX_TOKENS = 400;

function roundsOf({ problem, shape }: Team): number {
  return PROBLEMS[problem].rounds(shape.members);
}

function briefing(team: Team, member: number, deliveries: Delivery[]): string {
  const { problem, shape, names, shards } = team;
  const log = deliveries.flatMap(({ round, from, to, text }) => {
    if (from === member) return `Round ${round}, you to ${names[to]}: ${text}`;
    return to === member ? `Round ${round}, from ${names[from]}: ${text}` : [];
  });
  return [
    `You are ${names[member]}. The members of your team are, in order: ${names.join(', ')}.`,
    `Each holds ${shape.shard} of the team's numbers, which run from 0 to ${shape.largest}, and sees only its own.`,
    PROBLEMS[problem].goal(shape),
    `\nYour numbers: ${shards[member].join(' ')}`,
    `\nMessages so far:\n${log.join('\n') || 'none'}`,
  ].join('\n');
}

function sendPrompt(team: Team, member: number, deliveries: Delivery[], round: number): string {
  return [
    briefing(team, member, deliveries),
    `\nThis is round ${round} of ${roundsOf(team)}. Messages arrive when the round ends; after the last, all answer.`,
    PROBLEMS[team.problem].neighboursOnly
      ? 'Only the members just before and after you can be reached.'
      : 'A message to ALL reaches every other member.',
    `Every byte that a member receives lowers the team's score, so send bare numbers, and only where they are needed.`,
    `Write each message on a line of the form "TO <name>: <text>" (at most ${MESSAGE_LENGTH} characters), or write PASS.`,
  ].join('\n');
}

function answerPrompt(team: Team, member: number, deliveries: Delivery[]): string {
  const what = team.problem === 'sort' ? 'numbers, separated by spaces' : 'number';
  return `${briefing(team, member, deliveries)}\n\nThe rounds are over. What is your result? ${answerWith(what)}`;
}

/** One member's question, had each of the others sent it all of its numbers. */
function singleTurn({ view: team, truth }: Task<Team, number[][]>): SingleTurn {
  const to = team.problem === 'prefix' ? team.names.length - 1 : 0;
  const deliveries = team.shards
    .map((shard, from) => ({ round: 1, from, to, text: `my numbers are ${shard.join(' ')}` }))
    .filter(({ from }) => from !== to);
  return { input: answerPrompt(team, to, deliveries), target: truth[to].join(' ') };
}

function answerAlone({ problem, shape, shards }: Team, member: number): number[] {
  return PROBLEMS[problem].conclude({ ...shape, member, own: shards[member], heard: [] });
}

export const silo: Family<Team, number[][]> = {
  name: 'silo',
  summary: 'A team computes over numbers that are split among its members, in as few bytes as it can.',
  genes: [
    { name: 'level', unit: '1 aggregation, 2 neighbour exchange, 3 all-to-all', min: 1, max: 3, integer: true },
    { name: 'members', unit: 'members', min: 2, max: 6, integer: true },
    { name: 'shard', unit: 'numbers that a member holds', min: 1, max: 6, integer: true },
    { name: 'digits', unit: 'digits of a number', min: 1, max: 4, integer: true },
  ],

  draw({ level, members, shard, digits }, random) {
    const problem = random.pick(LEVELS[level - 1]);
    // Numbers to sort are distinct, and need room not to be guessed from their rank.
    const shape = { members, shard, largest: 10 ** (problem === 'sort' ? digits + 1 : digits) - 1 };
    const { draw, answers, chance } = PROBLEMS[problem];
    const shards = chunks(draw(shape, random), shard);
    const view = { problem, shape, names: random.shuffled(MEMBER_NAMES).slice(0, members), shards };
    const truth = answers(shards, shape);
    if (truth.every((answer, member) => isDeepStrictEqual(answer, answerAlone(view, member)))) return undefined;
    return { view, truth, chance: chance(shape), text: `${problem} ${JSON.stringify(shards)}` };
  },

  async play({ view: team, truth }, conversation) {
    const askMembers = (stage: string, promptOf: (member: number) => string) =>
      conversation.askAll(
        team.names.map((name, member) => ({ seat: `${name}, ${stage}`, prompt: promptOf(member) })),
        MAX_TOKENS,
      );
    const deliveries: Delivery[] = [];
    for (const round of range(roundsOf(team), 1)) {
      const replies = await askMembers(`round ${round}`, (member) => sendPrompt(team, member, deliveries, round));
      deliveries.push(...replies.flatMap((reply, member) => deliveriesIn(reply, team, member, round)));
    }
    const answers = await askMembers('answer', (member) => answerPrompt(team, member, deliveries));

    const size = team.names.length;
    const wrong = range(size).filter((member) => !isDeepStrictEqual(numbersIn(answers[member]), truth[member]));
    const measures = {
      success: Number(wrong.length === 0),
      partial: 1 - wrong.length / size,
      rounds: deliveries.at(-1)?.round ?? 0,
      bytes: bytesOf(deliveries),
      referenceBytes: bytesOf(referenceDeliveries(team)),
      density: deliveries.length / (size * (size - 1)),
    };
    const score = measures.partial * Math.min(1, measures.referenceBytes / Math.max(1, measures.bytes));
    const failure = wrong.map((member) => `${team.names[member]} did not answer ${truth[member].join(' ')}.`);
    return conversation.end(score, measures, failure.join(' '));
  },

  example(task) {
    const { input, target } = singleTurn(task);
    return { prompt: input, reply: answerLine(target) };
  },
  singleTurn,
};
