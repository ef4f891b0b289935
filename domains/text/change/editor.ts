import { isDeepStrictEqual } from 'node:util';
import type { Edit, Editor, EditSite } from '../../../core/search/per-sample/editor.js';
import { range, ranked, uniqueBy } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { openFields, type Texts } from '../view.js';
import { type ChangeContext, EXEMPT_ACTIONS, PARAPHRASE, SWAP_NAMES } from './context.js';
import type { TextChange } from './gate.js';
import { swapNames } from './names.js';
import { REWRITERS, type Rewriter } from './rewriters.js';
import { capitalise, parse, replaceWords, type Span, splitWords, type Word } from './words.js';

/** Each word costs a query to probe, so a long text offers only its likeliest ones. */
const MOST_WORDS = 60;
const PART_PRIORITY = { adj: 4, adv: 3, verb: 2, noun: 1 };
const EDITS_AN_OPERATOR = 6;
const NAME_SWAPS = 3;

type Place =
  | { kind: 'word'; field: number; word: Word }
  | { kind: 'rewrite'; field: number; rewriter: Rewriter }
  | { kind: typeof PARAPHRASE; field: number }
  | { kind: typeof SWAP_NAMES };

/** An edit's `site` is an index into these. */
function placesOf(texts: Texts, { rules }: ChangeContext): Place[] {
  const fields = openFields(texts, rules);
  const words = fields.flatMap((field) =>
    parse(texts[field]).flatMap((word) => (word.isProtected ? [] : [{ kind: 'word' as const, field, word }])),
  );
  const rewriters = REWRITERS.filter(({ needsCase }) => rules.cased || !needsCase);
  return [
    ...ranked(words, ({ word }) => (word.pos ? PART_PRIORITY[word.pos] : 0)).slice(0, MOST_WORDS),
    ...fields.flatMap((field) => rewriters.map((rewriter) => ({ kind: 'rewrite' as const, field, rewriter }))),
    { kind: SWAP_NAMES },
    ...(rules.paraphrase.length > 0 ? fields : []).map((field): Place => ({ kind: PARAPHRASE, field })),
  ];
}

async function editsAt(
  place: Place,
  texts: Texts,
  random: Random,
  context: ChangeContext,
): Promise<Omit<Edit, 'site'>[]> {
  if (place.kind === SWAP_NAMES) {
    const seeds = range(NAME_SWAPS).map(() => random.uint32());
    const changes = (seed: number): boolean =>
      !isDeepStrictEqual(swapNames(texts, openFields(texts, context.rules), seed), texts);
    return seeds.filter(changes).map((seed) => ({ operator: SWAP_NAMES, value: String(seed) }));
  }
  const text = texts[place.field];
  if (place.kind === PARAPHRASE) {
    const [value] = await context.paraphraser.paraphrase([text]);
    return value === text ? [] : [{ operator: PARAPHRASE, value }];
  }
  if (place.kind === 'rewrite') {
    const { name, variants } = place.rewriter;
    const useful = random.shuffled(range(variants.length)).filter((i) => variants[i].rewrite(text) !== text);
    return useful.map((i) => ({ operator: name, value: String(i) }));
  }
  const lists = context.wordOperators
    .filter(({ needsCase }) => context.rules.cased || !needsCase)
    .map(({ name, alternatives }) =>
      alternatives(place.word, random, EDITS_AN_OPERATOR, texts).map((value) => ({ operator: name, value })),
    );
  // The search takes a site's edits a few at a time, and each few should be of many kinds.
  const inTurn = range(EDITS_AN_OPERATOR).flatMap((turn) => lists.flatMap((list) => list.slice(turn, turn + 1)));
  return uniqueBy(inTurn, ({ value }) => value);
}

/** The same occurrence of a word in a text that was paraphrased, if it is still there. */
function findAgain(word: Span, before: string, after: string): Span | undefined {
  if (before === after) return word;
  const alike = (text: string): Span[] => splitWords(text).filter((each) => each.text === word.text);
  return alike(after)[alike(before).findIndex(({ start }) => start === word.start)];
}

function applyEdits(original: Texts, places: Place[], edits: Edit[], context: ChangeContext): TextChange {
  const made = edits.toSorted((a, b) => a.site - b.site).map(({ site, value }) => ({ ...places[site], value }));
  let reference = original.map(
    (text, field) => made.find((each) => each.kind === PARAPHRASE && each.field === field)?.value ?? text,
  );
  const names = made.find(({ kind }) => kind === SWAP_NAMES);
  if (names) reference = swapNames(reference, openFields(original, context.rules), Number(names.value));
  const changed = reference.map((text, field) => {
    const replacements = made.flatMap((each) => {
      const word = each.kind === 'word' && each.field === field && findAgain(each.word, original[field], text);
      return word ? [{ word, by: each.value }] : [];
    });
    return made.reduce(
      (result, each) =>
        each.kind === 'rewrite' && each.field === field
          ? each.rewriter.variants[Number(each.value)].rewrite(result)
          : result,
      replaceWords(text, replacements),
    );
  });
  return { original, reference, changed };
}

function describeEdit(place: Place, { value }: Edit): string {
  if (place.kind === 'word') return `change "${place.word.text}" to "${value}"`;
  if (place.kind === 'rewrite') return place.rewriter.variants[Number(value)].description;
  return EXEMPT_ACTIONS[place.kind];
}

function withoutWord(texts: Texts, field: number, { start, end }: Span): Texts {
  return texts.with(field, (texts[field].slice(0, start).trimEnd() + texts[field].slice(end)).trim());
}

/** The edits of a per-sample search: each word's replacements, and each way to rewrite the whole. */
export function textEditor(context: ChangeContext): Editor<Texts> {
  return {
    async sites(texts, seed) {
      const sites: EditSite<Texts>[] = [];
      for (const [site, place] of placesOf(texts, context).entries()) {
        const edits = (await editsAt(place, texts, new Random(seed, site), context)).map((edit) => ({ ...edit, site }));
        const probe = place.kind === 'word' ? withoutWord(texts, place.field, place.word) : undefined;
        if (edits.length > 0) sites.push({ edits, ...(probe && { probe }) });
      }
      return sites;
    },
    async apply(texts, candidates) {
      const places = placesOf(texts, context);
      return context.gate.judge(candidates.map((edits) => applyEdits(texts, places, edits, context)));
    },
    describe(texts, edits) {
      const places = placesOf(texts, context);
      return capitalise(edits.map((edit) => describeEdit(places[edit.site], edit)).join(', '));
    },
  };
}
