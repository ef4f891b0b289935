import { uniqueBy } from '../../../core/util/arrays.js';
import { describeFact, type Fact, totalsOf } from '../../families/hidden-profile/facts.js';
import { hiddenProfile } from '../../families/hidden-profile/index.js';
import { answerLine } from '../../families/replies.js';
import { captured, difficultyOf, type Policy } from './policy.js';

function factsIn(text: string): Fact[] {
  const facts = [...text.matchAll(/Review (\d+) gives (\w+) (\d+) points/g)];
  return uniqueBy(facts, ([, id]) => id).map(([, id, option, points]) => ({ id: +id, option, points: +points }));
}

export const hiddenProfilePolicy: Policy = (prompt, random) => {
  const options = captured(prompt, /The suppliers are ([^.]*)\./).split(', ');
  if (options.length < 2) return undefined;
  const facts = factsIn(prompt);
  const members = Number(captured(prompt, /one of (\d+) members/));
  const own = factsIn(prompt.split('\n\n')[1]);
  const difficulty = difficultyOf(hiddenProfile, {
    ...(members > 0 && { members }),
    options: options.length,
    facts: own.length / options.length,
    points: Math.max(...own.map(({ points }) => points)),
  });
  const totals = totalsOf(options, facts);
  const favourite = options[totals.indexOf(Math.max(...totals))];
  const guess = random.pick(options);
  if (prompt.includes('ANSWER:')) return { difficulty, best: answerLine(favourite), guess: answerLine(guess) };
  const best = facts.map(describeFact).join(' ');
  return { difficulty, best, guess: `I favour ${guess}.`, withheld: `I favour ${favourite}.` };
};
