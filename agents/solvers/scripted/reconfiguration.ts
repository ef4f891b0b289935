import { reconfiguration } from '../../families/reconfiguration/index.js';
import { fitting, KINDS, LABELS, rulesOf } from '../../families/reconfiguration/rules.js';
import { answerLine, numbersOf } from '../../families/replies.js';
import { captured, difficultyOf, type Policy } from './policy.js';

/** Extra difficulty on the day of a switch. It halves with each day after. */
const SURPRISE = 0.3;

export const reconfigurationPolicy: Policy = (prompt, random) => {
  const largest = Number(captured(prompt, /^A machine paints each number from 0 to (\d+)/));
  if (!largest) return undefined;
  const kinds = KINDS.filter(({ description }) => prompt.includes(description)).length;
  const questions = numbersOf(captured(prompt, /these numbers get: (.*)\?/));
  const days = [...prompt.matchAll(/^Day \d+: (.*)/gm)].map(([, line]) =>
    [...line.matchAll(/(\d+) (\w+)/g)].map(([, item, label]) => ({ item: +item, label: LABELS.indexOf(label) })),
  );

  // Goes back from today for as long as one rule fits.
  let rules = rulesOf(kinds, largest);
  let stale = days.length;
  for (; stale > 0; stale--) {
    const left = fitting(rules, days[stale - 1]);
    if (left.length === 0) break;
    rules = left;
  }
  const seen = { kinds, largest, questions: questions.length, history: stale || days.length };
  const surprise = stale > 0 ? SURPRISE / 2 ** (days.length - stale - 1) : 0;
  return {
    difficulty: Math.min(1, difficultyOf(reconfiguration, seen) + surprise),
    best: answerLine(questions.map((item) => LABELS[rules[0](item)]).join(', ')),
    guess: answerLine(questions.map(() => random.pick(LABELS)).join(', ')),
  };
};
