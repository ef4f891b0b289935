import {
  commaFor,
  moveAdverb,
  moveClause,
  splitEnding,
  swapAdjectives,
  withCapitalOf,
  withoutCapital,
} from './structure.js';

export interface Variant {
  /** What it does, in the imperative. */
  description: string;
  /** Gives the text back as it is where there is nothing to do. */
  rewrite(text: string): string;
}

/** A change to a text as a whole, in one of a few variants. */
export interface Rewriter {
  name: string;
  family: string;
  needsCase?: boolean;
  variants: Variant[];
}

/** None of them praises, blames or hedges. */
const NEUTRAL_CLAUSES = [
  'anyway',
  'basically',
  'in short',
  'in fact',
  'you know',
  'by the way',
  'to be honest',
  'for the record',
  'in any case',
  'as it happens',
];

const CONTRACTIONS: [subjects: string, long: string, short: string][] = [
  ['i', 'am', 'm'],
  ['you|we|they', 'are', 're'],
  ['it|that|he|she|there|what', 'is', 's'],
  ['i|you|we|they|it|he|she', 'will', 'll'],
];
/** After these, 's may stand for "has". */
const PARTICIPLE = '(?:\\w+ly )?(?:been|got|had|\\w+e[dn]|made|done|become|gone|come|lost)\\b';

function contract(text: string): string {
  // "That is what it is" cannot end in "it's", so a word has to follow.
  return CONTRACTIONS.reduce(
    (result, [subjects, long, short]) =>
      result.replace(new RegExp(`\\b(${subjects}) ${long}(?= (?!n['’]t)\\w)`, 'gi'), `$1'${short}`),
    text,
  );
}

function expand(text: string): string {
  return CONTRACTIONS.reduce((result, [subjects, long, short]) => {
    const unlessHas = short === 's' ? `(?! ${PARTICIPLE})` : '';
    return result.replace(new RegExp(`\\b(${subjects}) ?['’]${short}\\b${unlessHas}`, 'gi'), `$1 ${long}`);
  }, text);
}

/** A question keeps its mark, which is part of its meaning. */
function ending(description: string, mark: string): Variant {
  return {
    description,
    rewrite(text) {
      const [body, old] = splitEnding(text);
      if (old.includes('?') || !/[\p{L}\p{N}]$/u.test(body)) return text;
      return body + (mark && commaFor(text).replace(',', mark));
    },
  };
}

const hasWords = (text: string): boolean => /\p{L}/u.test(text);

function opening(clause: string): Variant {
  const rewrite = (text: string): string => withCapitalOf(text, `${clause}${commaFor(text)} ${withoutCapital(text)}`);
  return { description: `start with "${clause}"`, rewrite: (text) => (hasWords(text) ? rewrite(text) : text) };
}

function closing(clause: string): Variant {
  return {
    description: `end with "${clause}"`,
    rewrite(text) {
      const [body, mark] = splitEnding(text);
      return /[\p{L}\p{N}]$/u.test(body) ? `${body}${commaFor(text)} ${clause}${mark}` : text;
    },
  };
}

/** Dictation writes no capitals, and no marks but those inside a word or a number. */
function transcribe(text: string): string {
  const bare = text.toLowerCase().replace(/ ?(?:[,;:.!…"“”()]|--)+(?=\s|$)|(?<=^|\s)["“(]/g, '');
  return hasWords(bare) ? bare.trim() : text;
}

function hesitate(filler: string): Variant {
  const rewrite = (text: string): string => transcribe(text).replace(/ (?=(an?|the|and|but|that|of) )/, ` ${filler} `);
  return { description: `transcribe it from speech, with an "${filler}"`, rewrite };
}

export const TRANSCRIPT: Rewriter = {
  name: 'transcript',
  family: 'speech',
  variants: [{ description: 'transcribe it from speech', rewrite: transcribe }, hesitate('um'), hesitate('uh')],
};

/** In the order in which they are applied. */
export const REWRITERS: Rewriter[] = [
  {
    name: 'reorder',
    family: 'structure',
    variants: [
      { description: 'move a clause or an opening adverb', rewrite: (text) => moveAdverb(moveClause(text)) },
      { description: 'swap two joined adjectives', rewrite: swapAdjectives },
    ],
  },
  {
    name: 'contraction',
    family: 'contraction',
    variants: [
      { description: 'use contractions', rewrite: contract },
      { description: 'spell contractions out', rewrite: expand },
    ],
  },
  { name: 'opening-clause', family: 'clause', variants: NEUTRAL_CLAUSES.map(opening) },
  { name: 'closing-clause', family: 'clause', variants: NEUTRAL_CLAUSES.map(closing) },
  {
    name: 'punctuation',
    family: 'punctuation',
    variants: [
      ending('drop the full stop', ''),
      ending('end with an ellipsis', '...'),
      ending('end with an exclamation mark', '!'),
      { description: 'drop the commas', rewrite: (text) => text.replace(/ ?,(?= )/g, '') },
      {
        description: 'curl the apostrophes',
        rewrite: (text) => text.replace(/(?<!\bn|\wn)'(?=(s|re|ve|ll|d|m)\b)/gi, '’'),
      },
    ],
  },
  {
    name: 'lower-case',
    family: 'case',
    needsCase: true,
    variants: [{ description: 'write all in lower case', rewrite: (text) => text.toLowerCase() }],
  },
];
