/** Groups of words that stand for each other, as a map from each to the others. */
function groupsOf(groups: string): ReadonlyMap<string, string[]> {
  const all = groups.trim().split(/\s+/);
  return new Map(
    all.flatMap((group) => {
      const words = group.split('/');
      return words.map((word): [string, string[]] => [word, words.filter((other) => other !== word)]);
    }),
  );
}

/** From a word to its other forms, one way only. */
function formsOf(entries: string): ReadonlyMap<string, string[]> {
  const split = entries.trim().split(/\s+/);
  return new Map(split.map((entry) => entry.split('/')).map(([word, ...others]) => [word, others]));
}

/** American and British words that the rules below do not cover. */
const DIALECT_WORDS = groupsOf(`
  gray/grey program/programme programs/programmes movie/film movies/films defense/defence offense/offence
  license/licence pretense/pretence skeptical/sceptical jewelry/jewellery cozy/cosy plow/plough mold/mould
  aging/ageing judgment/judgement fulfill/fulfil skillful/skilful toward/towards among/amongst learned/learnt
  dreamed/dreamt burned/burnt spelled/spelt mom/mum airplane/aeroplane aluminum/aluminium pajamas/pyjamas
  vacation/holiday truck/lorry garbage/rubbish sidewalk/pavement gasoline/petrol math/maths`);

const OUR = 'col|fav|flav|hon|hum|lab|neighb|behavi|rum|harb|arm|endeav|sav|splend|vig|glam|od|parl|ferv|cand';
const ISE = 'real|organ|recogn|apolog|critic|emphas|mesmer|summar|character|special|sympath|fantas|energ|minim|maxim';
const DOUBLED = 'travel|cancel|label|model|fuel|marvel|level|counsel|signal';
/** Each goes both ways: what comes before, the American letters, the British ones, and what may follow. */
const DIALECT_RULES: [before: string, american: string, british: string, after: string][] = [
  [OUR, 'or', 'our', '(s|ed|ing|ite|ites|ful|less|able|ably|hood)?'],
  [ISE, 'iz', 'is', '(e|es|ed|ing|ation|ations|able)'],
  ['anal|paral', 'yz', 'ys', '(e|ed|ing)'],
  ['cent|theat|lust|fib|somb|calib|meag|spect', 'er', 're', 's?'],
  ['dial|catal|monol', 'og', 'ogue', 's?'],
  [DOUBLED, '', 'l', '(ed|ing|er|ers|ous)'],
];
const DIALECT_SWAPS = DIALECT_RULES.flatMap(([before, american, british, after]) =>
  [
    [american, british],
    [british, american],
  ].map(([from, to]) => ({ pattern: new RegExp(`^(${before})${from}(?=${after}$)`), to: `$1${to}` })),
);

export function dialectForms(word: string): string[] {
  const spelt = DIALECT_SWAPS.filter(({ pattern }) => pattern.test(word)).map(({ pattern, to }) =>
    word.replace(pattern, to),
  );
  return [...(DIALECT_WORDS.get(word) ?? []), ...spelt];
}

const TEXTING = formsOf(`
  you/u your/ur are/r because/cuz/bc though/tho although/altho through/thru really/rly people/ppl probably/prob/prolly
  definitely/def something/smth with/w about/abt please/pls thanks/thx tonight/tonite okay/ok before/b4 and/&/n
  little/lil them/em just/jus what/wat very/v favorite/fave family/fam picture/pic pictures/pics between/btwn`);

export function informalForms(word: string, isParticiple: boolean): string[] {
  return [...(TEXTING.get(word) ?? []), ...(isParticiple && /\w{3}ing$/.test(word) ? [word.slice(0, -1)] : [])];
}

/** Words that sound alike. None is a negation or a number, and a reader who hears the sentence gets its meaning. */
const HOMOPHONES = groupsOf(`
  their/there to/too than/then hear/here whole/hole piece/peace role/roll scene/seen 
  wait/weight waste/waist plain/plane break/brake bored/board great/grate real/reel tale/tail tales/tails made/maid
  main/mane write/right sight/site through/threw way/weigh wear/where whether/weather which/witch would/wood
  affect/effect accept/except pair/pear peak/peek pole/poll pain/pane poor/pour rain/reign sale/sail see/sea
  seem/seam seems/seams some/sum soul/sole steal/steel sweet/suite time/thyme vain/vein by/buy course/coarse
  fair/fare feat/feet flair/flare heal/heel hour/our knew/new night/knight lessen/lesson meet/meat passed/past
  presence/presents principal/principle raise/rays road/rode sees/seas stare/stair straight/strait sheer/shear
  bear/bare cast/caste dear/deer die/dye find/fined groan/grown heard/herd higher/hire idle/idol mind/mined
  morning/mourning praise/prays rap/wrap ring/wring sense/cents side/sighed style/stile tense/tents`);

export const homophonesOf = (word: string): string[] => HOMOPHONES.get(word) ?? [];
