const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Beside these, every word that ends in n't. */
export const NEGATIONS = setOf(`
  no not never none nothing nobody nowhere neither nor non cannot without hardly barely scarcely seldom rarely
  aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt`);

export const NUMBER_WORDS = setOf(`
  zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
  eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion`);

/** Words that carry grammar. WordNet knows many of them only in some rare sense. */
export const FUNCTION_WORDS = setOf(`
  a about above across after again against all almost along already also although always am among an and another any
  anyone anything are around as at away back be because been before behind being below between both but by can could
  did do does doing done down during each either else enough even ever every everyone everything few for from further
  get gets getting go goes going gone got had has have having he her here hers herself him himself his how however i if
  in into is it its itself just least less let like little lot made make makes making many may me might mine more most
  much must my myself near now of off on once one only onto or other our ours out over own people per quite rather same shall
  she should since so some someone something still such take takes than that the their theirs them themselves then
  there these they this those though through till to too toward towards under unless until up upon us very via was way
  we well were what whatever when where whether which while who whom whose why will with within would yet you your`);

/** Common names of many origins, none of them an English word. */
export const NAMES = {
  female: [...setOf('Maria Aisha Emily Priya Sofia Fatima Hannah Yuki Olga Keisha Lucia Amara Ingrid Leila Mei Nadia')],
  male: [
    ...setOf('James Mohammed Carlos Rahul Daniel Kwame Ivan Hiroshi Jamal Luca Omar Lars Mateo Arjun Thomas Chen'),
  ],
  last: [...setOf('Garcia Nguyen Patel Okafor Kowalski Johnson Tanaka Hassan Rossi Schmidt Silva Kim Petrov Cohen')],
};

export const PLACES = {
  cities: [...setOf('Lagos Mumbai Toronto Madrid Osaka Cairo Lima Warsaw Chicago Nairobi Jakarta Dublin Seoul Lyon')],
  countries: [...setOf('Nigeria India Canada Spain Japan Egypt Peru Poland Kenya Indonesia Ireland Brazil Vietnam')],
};
