import { chunks, sum } from '../../../core/util/arrays.js';
import type { Question } from '../conversation.js';
import type { Family, Task } from '../family.js';
import { answerLine, answerWith, choiceIn, spoken } from '../replies.js';
import { describeFact, drawPanel, type Fact, type Panel, pooled, totalsOf } from './facts.js';

type Member = Panel['members'][number];

const MESSAGE_LENGTH = 2000;
const VOTE = `Which supplier is best? ${answerWith('supplier')}`;

function rules({ options }: Panel): string {
  return (
    `The suppliers are ${options.join(', ')}. The best is the one with the most points over all reviews. ` +
    'Each review has a number and counts once, however many people have read it.'
  );
}

function listed(facts: Fact[]): string {
  return facts.map(describeFact).join('\n');
}

function briefing(panel: Panel, { name, facts }: Member): string {
  return [
    `You are ${name}, one of ${panel.members.length} members of a panel that chooses a supplier. ${rules(panel)}`,
    'Other members may have read reviews that you have not.',
    `\nThe reviews that you have read:\n${listed(facts)}`,
  ].join('\n');
}

function fullPrompt(panel: Panel): string {
  const facts = pooled(panel).sort((a, b) => a.id - b.id);
  return `Choose a supplier. ${rules(panel)}\n\nAll the reviews:\n${listed(facts)}\n\n${VOTE}`;
}

function message(reply: string): string {
  return spoken(reply).replace(/\s+/g, ' ').trim().slice(0, MESSAGE_LENGTH);
}

/** Gains keep their sign: discussion can do harm. */
export function collaboration(accuracy: Record<'pre' | 'post' | 'silent' | 'full', number>) {
  const { pre, post, silent, full } = accuracy;
  const gain = post - pre;
  return { ...accuracy, gain, gainOverSilent: post - silent, integration: full > pre ? gain / (full - pre) : null };
}

function maxTokens({ view }: Task<Panel, string>): number {
  return 200 + 16 * pooled(view).length;
}

export const hiddenProfile: Family<Panel, string> = {
  name: 'hidden-profile',
  summary: "A panel picks the best option. Each member's own facts favour a decoy; only the pooled facts tell.",
  genes: [
    { name: 'members', unit: 'members', min: 2, max: 5, integer: true },
    { name: 'options', unit: 'options', min: 3, max: 6, integer: true },
    { name: 'facts', unit: 'facts that a member holds on each option', min: 1, max: 4, integer: true },
    { name: 'points', unit: 'most points of one fact', min: 3, max: 20, log: true, integer: true },
  ],

  draw(parameters, random) {
    const drawn = drawPanel(parameters, random);
    if (!drawn) return undefined;
    const facts = pooled(drawn.panel).map(({ id, option, points }) => `${id} ${option} ${points}`);
    return { view: drawn.panel, truth: drawn.winner, chance: 1 / parameters.options, text: facts.join(', ') };
  },

  async play(task, conversation) {
    const { view: panel, truth } = task;
    const size = panel.members.length;
    const toMembers = (stage: string, request: (member: number) => string) =>
      panel.members.map((member, i) => ({
        seat: `${member.name}, ${stage}`,
        prompt: `${briefing(panel, member)}\n\n${request(i)}`,
      }));
    const ask = async (...groups: Question[][]) =>
      chunks(await conversation.askAll(groups.flat(), maxTokens(task)), size);
    const accuracy = (votes: string[]) =>
      sum(votes.map((vote) => Number(choiceIn(vote, panel.options) === truth))) / votes.length;

    const [firstVotes, messages, notes, informedVote] = await ask(
      toMembers('first vote', () => VOTE),
      toMembers(
        'discussion',
        () => 'Write one message to the other members. Everyone reads all messages and then votes.',
      ),
      toMembers('silent note', () => 'Write one note to yourself. You read it and then vote.'),
      [{ seat: 'all facts', prompt: fullPrompt(panel) }],
    );
    const discussion = messages.map((reply, i) => `${panel.members[i].name}: ${message(reply)}`).join('\n');
    const [finalVotes, silentVotes] = await ask(
      toMembers('final vote', () => `The discussion:\n${discussion}\n\n${VOTE}`),
      toMembers('silent vote', (i) => `Your note:\n${message(notes[i])}\n\n${VOTE}`),
    );

    const [pre, post, silent, full] = [firstVotes, finalVotes, silentVotes, informedVote].map(accuracy);
    const failure = `After the discussion, ${Math.round(post * size)} of ${size} members chose ${truth}, the best.`;
    return conversation.end(post, collaboration({ pre, post, silent, full }), post < 1 ? failure : undefined);
  },

  example({ view, truth }) {
    const totals = totalsOf(view.options, pooled(view)).map((total, i) => `${view.options[i]} has ${total} points.`);
    return { prompt: fullPrompt(view), reply: `${totals.join(' ')}\n${answerLine(truth)}` };
  },
  singleTurn: ({ view, truth }) => ({ input: fullPrompt(view), target: truth }),
};
