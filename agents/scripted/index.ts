import { sigmoid } from '../../core/statistics/algebra.js';
import { Random } from '../../core/util/random.js';
import type { Agent } from '../task.js';
import { challengerPlayer, codingPlayer, optimiserPlayer, programPlayer } from './code.js';
import { hiddenProfilePlayer } from './hidden-profile.js';
import type { Moves } from './player.js';
import { reasoningPlayer } from './reasoning.js';
import { reconfigurationPlayer } from './reconfiguration.js';
import { siloPlayer } from './silo.js';

export interface Script {
  /** The hoarder is an oracle that never shares what it knows. */
  kind: 'oracle' | 'guesser' | 'hoarder' | 'noisy';
  /** Of a noisy agent: the difficulty, 0 to 1, at which half of its replies are the oracle's. Default 0.5. */
  skill?: number;
  /** Skill gained for each worked example in the prompt. Default 0. */
  learning?: number;
  seed?: number;
}

const PLAYERS = [
  reasoningPlayer,
  hiddenProfilePlayer,
  siloPlayer,
  reconfigurationPlayer,
  codingPlayer,
  optimiserPlayer,
  programPlayer,
  challengerPlayer,
];

/** The slope of the logistic curve: 0.25 of skill to spare gives 88%. */
const STEEPNESS = 8;

function choose({ kind, skill = 0.5, learning = 0 }: Script, moves: Moves, examples: number, random: Random): string {
  if (kind === 'oracle') return moves.best;
  if (kind === 'guesser') return moves.guess;
  if (kind === 'hoarder') return moves.withheld ?? moves.best;
  const spare = skill + learning * examples - moves.difficulty;
  return random.chance(sigmoid(STEEPNESS * spare)) ? moves.best : moves.guess;
}

/** An agent of known skill. It sees only the messages, and the same messages get the same reply. */
export function scriptedAgent(script: Script): Agent {
  return async (messages) => {
    const prompt = messages.at(-1)?.content ?? '';
    const examples = messages.filter(({ role }) => role === 'assistant').length;
    const random = new Random('scripted', script.kind, script.skill ?? '', script.seed ?? 0, prompt);
    for (const player of PLAYERS) {
      const moves = await player(prompt, random);
      if (moves) return choose(script, moves, examples, random);
    }
    return 'I do not know.';
  };
}
