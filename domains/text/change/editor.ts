import { isDeepStrictEqual } from 'node:util';
import type { Edit, Editor, EditSite } from '../../../core/search/per-sample/editor.js';
import { range, ranked, uniqueBy } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { openFields, type Texts } from '../view.js';
import type { ChangeContext } from './context.js';
import type { TextChange } from './gate.js';
import { paraphrased } from './paraphrase.js';
import { MOST_PASTED } from './pasted.js';
import { withPasted } from './recipes.js';
import type { Rewriter } from './rewriters.js';
import type { Swap } from './swaps.js';
import { capitalise, parse, replaceWords, type Span, splitWords, type Word } from './words.js';

/** Each word costs a query to probe, so a long text offers only its likeliest ones. */
const MOST_WORDS = 60;
const PART_PRIORITY = { adj: 4, adv: 3, verb: 2, noun: 1 };
const EDITS_AN_OPERATOR = 6;
const DRAWS_A_SWAP = 3;

type Place =
  | { kind: 'word'; field: number; word: Word }
  | { kind: 'rewrite'; field: number; rewriter: Rewriter }
  | { kind: 'paraphrase'; field: number }
  | { kind: 'swap'; swap: Swap }
  | { kind: 'pasted'; rewriter: Rewriter };

/** An edit's `site` is an index into these. */
function placesOf(texts: Texts, context: ChangeContext): Place[] {
  const { rules, swaps, paraphrases, pasted } = context;
  const fields = openFields(texts, rules);
  const words = fields.flatMap((field) =>
    parse(texts[field]).flatMap((word) => (word.isProtected ? [] : [{ kind: 'word' as const, field, word }])),
  );
  const rewriters = context.rewriters.filter(({ needsCase }) => rules.cased || !needsCase);
  return [
    ...ranked(words, ({ word }) => (word.pos ? PART_PRIORITY[word.pos] : 0)).slice(0, MOST_WORDS),
    ...fields.flatMap((field) => rewriters.map((rewriter) => ({ kind: 'rewrite' as const, field, rewriter }))),
    ...swaps.map((swap): Place => ({ kind: 'swap', swap })),
    ...(paraphrases.length > 0 ? fields : []).map((field): Place => ({ kind: 'paraphrase', field })),
    ...pasted.map((rewriter): Place => ({ kind: 'pasted', rewriter })),
  ];
}

type SiteEdit = Omit<Edit, 'site'>;

async function paraphraseEdits(text: string, context: ChangeContext): Promise<SiteEdit[]> {
  const edits: SiteEdit[] = [];
  for (const { name, variants } of context.paraphrases) {
    for (const variant of variants)
      edits.push({ operator: name, value: (await paraphrased([text], variant, context))[0] });
  }
  return uniqueBy(edits, ({ value }) => value).filter(({ value }) => value !== text);
}

async function editsAt(place: Place, texts: Texts, random: Random, context: ChangeContext): Promise<SiteEdit[]> {
  if (place.kind === 'swap') {
    const { name, apply } = place.swap;
    const seeds = range(DRAWS_A_SWAP).map(() => random.uint32());
    const changes = (seed: number): boolean =>
      !isDeepStrictEqual(apply(texts, openFields(texts, context.rules), seed), texts);
    return seeds.filter(changes).map((seed) => ({ operator: name, value: String(seed) }));
  }
  const text = texts[place.kind === 'pasted' ? 0 : place.field];
  if (place.kind === 'paraphrase') return paraphraseEdits(text, context);
  if (place.kind !== 'word') {
    const { name, variants } = place.rewriter;
    const useful = random.shuffled(range(variants.length)).filter((i) => variants[i].rewrite(text) !== text);
    return useful.map((i) => ({ operator: name, value: String(i) }));
  }
  const lists: SiteEdit[][] = [];
  for (const { name, needsCase, alternatives } of context.wordOperators) {
    if (needsCase && !context.rules.cased) continue;
    const values = await alternatives(place.word, random, EDITS_AN_OPERATOR, texts, text);
    lists.push(values.map((value) => ({ operator: name, value })));
  }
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
    (text, field) => made.find((each) => each.kind === 'paraphrase' && each.field === field)?.value ?? text,
  );
  for (const each of made) {
    if (each.kind === 'swap')
      reference = each.swap.apply(reference, openFields(original, context.rules), Number(each.value));
  }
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
  const pasted = made.flatMap((each) => (each.kind === 'pasted' ? [each.rewriter.variants[Number(each.value)]] : []));
  return { original, reference, changed, pasted: withPasted(changed, pasted, context) };
}

function describeEdit(place: Place, { value }: Edit): string {
  if (place.kind === 'word') return `change "${place.word.text}" to "${value}"`;
  if (place.kind === 'paraphrase') return 'paraphrase';
  return (place.kind === 'swap' ? place.swap : place.rewriter.variants[Number(value)]).description;
}

function withoutWord(texts: Texts, field: number, { start, end }: Span): Texts {
  return texts.with(field, (texts[field].slice(0, start).trimEnd() + texts[field].slice(end)).trim());
}

/** The edits of a per-sample search: each word's replacements, and each way to rewrite the whole. */
export function textEditor(context: ChangeContext): Editor<Texts> {
  return {
    async sites(texts, seed, allows = () => true) {
      // What is barred is not even made, since that may take a model's time.
      const within: ChangeContext = {
        ...context,
        paraphrases: context.paraphrases.filter(({ name }) => allows(name)),
        wordOperators: context.wordOperators.filter(({ name }) => allows(name)),
      };
      const sites: EditSite<Texts>[] = [];
      for (const [site, place] of placesOf(texts, context).entries()) {
        const edits = (await editsAt(place, texts, new Random(seed, site), within)).map((edit) => ({ ...edit, site }));
        const probe = place.kind === 'word' ? withoutWord(texts, place.field, place.word) : undefined;
        if (edits.length > 0)
          sites.push({ edits, ...(probe && { probe }), ...(place.kind === 'pasted' && { isLikely: true }) });
      }
      return sites;
    },
    async apply(texts, candidates) {
      const places = placesOf(texts, context);
      const judged = await context.gate.judge(candidates.map((edits) => applyEdits(texts, places, edits, context)));
      const isBuried = (edits: Edit[]): boolean =>
        edits.filter(({ site }) => places[site].kind === 'pasted').length > MOST_PASTED;
      return judged.map((each, i) => (isBuried(candidates[i]) ? { ...each, fidelity: 0 } : each));
    },
    describe(texts, edits) {
      const places = placesOf(texts, context);
      return capitalise(edits.map((edit) => describeEdit(places[edit.site], edit)).join(', '));
    },
  };
}
