import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import { fitting, KINDS, type Labelled, type Rule, rulesOf } from './rules.js';

export interface Stream {
  kinds: number;
  largest: number;
  steps: { examples: Labelled[]; questions: number[] }[];
}

export interface StreamTruth {
  /** The first step under the new rule. */
  switchAt: number;
  labels: number[][];
}

const EXAMPLES_PER_LABEL = 2;
const STEPS_AFTER = 4;

/**
 * The first examples of the new rule contradict the step before, and a question is asked only where all rules that fit
 * the examples since the switch agree. So every question can be answered, though the switch is never announced.
 */
export function drawStream(
  parameters: ParameterValues,
  random: Random,
): { view: Stream; truth: StreamTruth } | undefined {
  const { kinds, largest, history, questions } = parameters;
  const items = range(largest + 1);
  const rules = rulesOf(kinds, largest);
  const [before, after] = range(2).map(() => random.pick(KINDS[random.int(kinds)].rules(largest)));
  if (2 * items.filter((item) => before(item) !== after(item)).length < items.length) return undefined;

  function stepsUnder(rule: Rule, count: number): Stream['steps'] {
    let candidates = rules;
    const withLabel = (label: number, among: number[]) => among.filter((item) => rule(item) === label);
    return range(count).map(() => {
      const shown = [0, 1].flatMap((label) => random.shuffled(withLabel(label, items)).slice(0, EXAMPLES_PER_LABEL));
      const examples = random.shuffled(shown).map((item) => ({ item, label: rule(item) }));
      candidates = fitting(candidates, examples);
      const settled = items.filter((item) => candidates.every((candidate) => candidate(item) === rule(item)));
      const unshown = settled.filter((item) => !shown.includes(item));
      // The label is drawn first, so that no constant answer beats a coin.
      const ask = (label: number) =>
        random.pick(withLabel(label, withLabel(label, unshown).length ? unshown : settled));
      return { examples, questions: range(questions).map(() => ask(random.int(2))) };
    });
  }

  const steps = [...stepsUnder(before, history), ...stepsUnder(after, STEPS_AFTER)];
  if (fitting(rules, [...steps[history - 1].examples, ...steps[history].examples]).length > 0) return undefined;
  const labels = steps.map((step, i) => step.questions.map(i < history ? before : after));
  return { view: { kinds, largest, steps }, truth: { switchAt: history, labels } };
}
