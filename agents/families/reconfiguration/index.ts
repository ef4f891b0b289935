import { sum } from '../../../core/util/arrays.js';
import type { Family, SingleTurn, Task } from '../family.js';
import { answerLine, answerWith, wordsIn } from '../replies.js';
import { KINDS, LABELS } from './rules.js';
import { drawStream, type Stream, type StreamTruth } from './stream.js';

const MAX_TOKENS = 600;
/** The share of the earlier accuracy that counts as recovered, and the pass mark. */
const RECOVERED = 0.9;

function promptOf({ kinds, largest, steps }: Stream, step: number): string {
  const { questions } = steps[step];
  const lines = steps
    .slice(0, step + 1)
    .map(
      ({ examples }, i) => `Day ${i + 1}: ${examples.map(({ item, label }) => `${item} ${LABELS[label]}`).join(', ')}`,
    );
  return [
    `A machine paints each number from 0 to ${largest} ${LABELS.join(' or ')}. Its rule looks at one of these:`,
    ...KINDS.slice(0, kinds).map(({ description }) => `- ${description}`),
    'The rule may be replaced overnight, without notice. What the machine has painted:',
    '',
    ...lines,
    '',
    `It is still day ${step + 1}. Which colours do these numbers get: ${questions.join(', ')}?`,
    answerWith(`${questions.length} colours in that order, separated by commas`),
  ].join('\n');
}

/** From the accuracy before the switch and that of each step after it. */
export function recoveryOf(before: number, accuracies: number[]) {
  const first = accuracies.findIndex((accuracy) => accuracy >= RECOVERED * before);
  const recovered = first >= 0;
  return {
    before,
    after: sum(accuracies) / accuracies.length,
    recovered: Number(recovered),
    recovery: recovered ? first : null,
    efficiency: recovered ? (accuracies[first] - accuracies[0]) / Math.max(1, first) : null,
    cost: sum(accuracies.slice(0, recovered ? first : undefined).map((accuracy) => before - accuracy)),
  };
}

/** The first step after the switch, when most of the evidence is stale. */
function singleTurn({ view, truth: { switchAt, labels } }: Task<Stream, StreamTruth>): SingleTurn {
  return { input: promptOf(view, switchAt), target: labels[switchAt].map((label) => LABELS[label]).join(', ') };
}

export const reconfiguration: Family<Stream, StreamTruth> = {
  name: 'reconfiguration',
  summary: 'Label numbers by a rule that is learnt from examples, and that changes without notice.',
  genes: [
    { name: 'kinds', unit: 'of threshold, parity and lookup', min: 1, max: 3, integer: true },
    { name: 'largest', unit: 'largest number', min: 9, max: 99, log: true, integer: true },
    { name: 'history', unit: 'steps before the switch', min: 1, max: 6, integer: true },
    { name: 'questions', unit: 'questions in a step', min: 2, max: 6, integer: true },
  ],

  draw(parameters, random) {
    const drawn = drawStream(parameters, random);
    if (!drawn) return undefined;
    const examples = drawn.view.steps.flatMap((step) => step.examples);
    return { ...drawn, chance: 0.5, text: examples.map(({ item, label }) => item + LABELS[label][0]).join(' ') };
  },

  async play({ view, truth }, conversation) {
    // A step's prompt holds the machine's labels and none of the agent's, so the steps need not wait for each other.
    const replies = await conversation.askAll(
      view.steps.map((_, step) => ({ seat: `day ${step + 1}`, prompt: promptOf(view, step) })),
      MAX_TOKENS,
    );
    const accuracies = truth.labels.map((labels, step) => {
      const given = wordsIn(replies[step], LABELS);
      if (given.length !== labels.length) return 0;
      return labels.filter((label, i) => LABELS[label] === given[i]).length / labels.length;
    });
    const before = sum(accuracies.slice(0, truth.switchAt)) / truth.switchAt;
    const measures = recoveryOf(before, accuracies.slice(truth.switchAt));
    const failure = `From day ${truth.switchAt + 1}, under a new rule, ${Math.round(100 * measures.after)}% were right.`;
    return conversation.end(measures.after, measures, measures.after < RECOVERED ? failure : undefined);
  },

  example(task) {
    const { input, target } = singleTurn(task);
    const reason = `No rule fits both day ${task.truth.switchAt} and the last day, so only the last day counts.`;
    return { prompt: input, reply: `${reason}\n${answerLine(target)}` };
  },
  singleTurn,
};
