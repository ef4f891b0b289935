import { answerLine, numbersOf } from '../../families/replies.js';
import { silo } from '../../families/silo/index.js';
import { messageLine } from '../../families/silo/network.js';
import { LEVELS, PROBLEMS } from '../../families/silo/problems.js';
import { captured, difficultyOf, type Policy } from './policy.js';

export const siloPolicy: Policy = (prompt, random) => {
  const names = captured(prompt, /The members of your team are, in order: (.*)\./).split(', ');
  if (names.length < 2) return undefined;
  const own = numbersOf(captured(prompt, /Your numbers: (.*)/));
  const shape = { members: names.length, shard: own.length, largest: Number(captured(prompt, /from 0 to (\d+)/)) };
  const name = LEVELS.flat().find((candidate) => prompt.includes(PROBLEMS[candidate].goal(shape)));
  if (!name) return undefined;
  const problem = PROBLEMS[name];
  const heard = [...prompt.matchAll(/^Round \d+, from \w+: (.*)/gm)].flatMap(([, text]) => numbersOf(text));
  const position = { ...shape, member: names.indexOf(captured(prompt, /^You are (\w+)/)), own, heard };
  const level = 1 + LEVELS.findIndex((problems) => problems.includes(name));
  const difficulty = difficultyOf(silo, { ...shape, level, digits: String(shape.largest).length });

  const round = Number(captured(prompt, /This is round (\d+)/));
  if (round > 0) {
    const message = problem.send(position, round);
    const best = message ? messageLine(names, message.to, message.numbers) : 'PASS';
    return { difficulty, best, guess: 'PASS', withheld: 'PASS' };
  }
  const [best, guess] = [problem.conclude(position), problem.guess(shape, random)].map((numbers) =>
    answerLine(numbers.join(' ')),
  );
  return { difficulty, best, guess };
};
