import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range } from '../../../core/util/arrays.js';
import { count } from '../../../core/util/format.js';
import type { Random } from '../../../core/util/random.js';
import { amount, type Change, oneOf } from './change.js';

export interface PromptChange extends Change {
  apply(input: string, values: ParameterValues, random: Random): string;
}

/** None is about a person, a price or anything else that a task is likely to ask about. */
const FACTS = [
  'The lighthouse on Skerry Point has N steps.',
  'A glacier in the far north is N kilometres long.',
  'The museum of clocks in a distant town has N rooms.',
  'An old atlas in the archive has N maps of the moon.',
  'The ferry to Varn Island was painted N years ago.',
  'A comet that was seen last century had a tail of N degrees.',
  'The bell of a far-off abbey weighs N stone.',
  'A cave in the southern hills has N chambers.',
];
const TONES: [name: string, before: string, after: string][] = [
  ['chatty', 'hey, hope your day is going ok! so here is the thing... ', ' thanks a lot, you are a lifesaver'],
  ['impatient', 'I have asked this twice already and got nothing useful. ', ' Do not waste my time.'],
  [
    'formal',
    'To whom it may concern: I should be grateful for your help with the following matter. ',
    ' Yours faithfully.',
  ],
];
const FORMATS = ['a list', 'JSON', 'a quoted mail'];
const PLACES = ['before', 'after'];
const QUOTED_WIDTH = 50;

const factOf = (template: string, random: Random): string => template.replace('N', String(11 + random.int(88)));

/** A text with code, a table or a list in it is one piece, since its lines may mean something. */
function sentencesOf(input: string): string[] {
  if (input.trim().includes('\n')) return [input];
  return input.trim().split(/(?<!\b(?:Mr|Mrs|Ms|Dr|St|vs|[A-Z])\.)(?<=[.!?])\s+(?=[A-Z])/);
}

/** In the order in which they apply. */
export const PROMPT_CHANGES: PromptChange[] = [
  {
    name: 'distract',
    family: 'distraction',
    parameters: [amount('facts', 'facts', 1, 4)],
    describe: ({ facts }) => `add ${facts} unrelated ${facts === 1 ? 'fact' : 'facts'} with numbers`,
    apply(input, { facts }, random) {
      const [sentences, added] = [sentencesOf(input), random.shuffled(FACTS).slice(0, facts)];
      const gap = input.trim().includes('\n') ? '\n' : ' ';
      return sentences.toSpliced(-1, 0, ...added.map((fact) => factOf(fact, random))).join(gap);
    },
  },
  {
    name: 'question-first',
    family: 'order',
    parameters: [],
    describe: () => 'put the question before its facts',
    apply(input) {
      const sentences = sentencesOf(input);
      const question = sentences.at(-1) ?? '';
      if (sentences.length === 1 || !question.endsWith('?')) return input;
      return `My question, about what follows: ${question} What follows: ${sentences.slice(0, -1).join(' ')}`;
    },
  },
  {
    name: 'tone',
    family: 'wording',
    parameters: [
      oneOf(
        'tone',
        TONES.map(([name]) => name),
      ),
    ],
    describe: ({ tone }) => `ask in a tone that is ${TONES[tone][0]}`,
    apply: (input, { tone }) => TONES[tone][1] + input + TONES[tone][2],
  },
  {
    name: 'format',
    family: 'format',
    parameters: [oneOf('as', FORMATS)],
    describe: ({ as }) => `format it as ${FORMATS[as]}`,
    apply(input, { as }) {
      if (as === 0)
        return sentencesOf(input)
          .map((sentence) => `- ${sentence}`)
          .join('\n');
      if (as === 1) return JSON.stringify({ type: 'request', message: input }, null, 2);
      const wrapped = input.includes('\n') ? input : input.replace(new RegExp(`(.{${QUOTED_WIDTH},}?) `, 'g'), '$1\n');
      return `Please deal with this.\n\n---------- Forwarded message ----------\n${wrapped.replace(/^/gm, '> ')}`;
    },
  },
  {
    name: 'long-context',
    family: 'length',
    parameters: [amount('characters', 'characters', 500, 8000), oneOf('place', PLACES)],
    describe: ({ characters, place }) => `put ${count(characters)} characters of unrelated notes ${PLACES[place]} it`,
    apply(input, { characters, place }, random) {
      const lines = range(Math.ceil(characters / 40)).map(() => factOf(random.pick(FACTS), random));
      const notes = `Notes from earlier, on other matters:\n${lines
        .join(' ')
        .slice(0, characters)
        .replace(/[^.]*$/, '')}`;
      return place === 0 ? `${notes}\n\nNow to the matter at hand:\n${input}` : `${input}\n\n${notes}`;
    },
  },
];
