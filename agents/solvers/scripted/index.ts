import { sigmoid } from '../../../core/statistics/algebra.js';
import { Random } from '../../../core/util/random.js';
import type { Agent } from '../../families/conversation.js';
import type { Weakness } from './clerk.js';
import { challengerPolicy, codingPolicy, optimiserPolicy, programPolicy } from './code.js';
import { hiddenProfilePolicy } from './hidden-profile.js';
import type { Replies } from './policy.js';
import { reasoningPolicy } from './reasoning.js';
import { reconfigurationPolicy } from './reconfiguration.js';
import { siloPolicy } from './silo.js';

export interface Script {
  /** The hoarder is an oracle that never shares what it knows. */
  kind: 'oracle' | 'guesser' | 'hoarder' | 'noisy' | 'clerk';
  /** Of a clerk. */
  weakness?: Weakness;
  /** Of a noisy agent: the difficulty, 0 to 1, at which half of its replies are the oracle's. Default 0.5. */
  skill?: number;
  /** Skill gained for each worked example in the prompt. Default 0. */
  learning?: number;
  seed?: number;
}

const POLICIES = [
  reasoningPolicy,
  hiddenProfilePolicy,
  siloPolicy,
  reconfigurationPolicy,
  codingPolicy,
  optimiserPolicy,
  programPolicy,
  challengerPolicy,
];

/** The slope of the logistic curve: 0.25 of skill to spare gives 88%. */
const STEEPNESS = 8;

function choose(
  { kind, skill = 0.5, learning = 0 }: Script,
  replies: Replies,
  examples: number,
  random: Random,
): string {
  if (kind === 'oracle') return replies.best;
  if (kind === 'guesser' || kind === 'clerk') return replies.guess;
  if (kind === 'hoarder') return replies.withheld ?? replies.best;
  const spare = skill + learning * examples - replies.difficulty;
  return random.chance(sigmoid(STEEPNESS * spare)) ? replies.best : replies.guess;
}

/** An agent of known skill. It sees only the messages, and the same messages get the same reply. */
export function scriptedAgent(script: Script): Agent {
  return async (messages) => {
    const prompt = messages.at(-1)?.content ?? '';
    const examples = messages.filter(({ role }) => role === 'assistant').length;
    const random = new Random('scripted', script.kind, script.skill ?? '', script.seed ?? 0, prompt);
    for (const policy of POLICIES) {
      const replies = await policy(prompt, random);
      if (replies) return choose(script, replies, examples, random);
    }
    return 'I do not know.';
  };
}
