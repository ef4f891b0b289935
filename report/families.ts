import type { RunResult } from '../core/result/schema.js';
import { ranked } from '../core/util/arrays.js';
import { count } from '../core/util/format.js';
import type { RunRecord } from './record.js';
import { flipRateWithInterval, type Table, tableOf, withoutEmptyColumns } from './tables.js';
import { wordsOf } from './words.js';

export const FAMILY_NOTE =
  'The worst challenge that has this family alone, so that the strongest family cannot hide the others.';

/** Each family of the conditions, the most harmful first. */
export function familyFigures(
  { prepared, perSample }: RunRecord,
  challenges: RunResult['challenges'],
): RunResult['families'] {
  const familyOf = new Map(prepared?.operators.map(({ name, family }) => [name, family]));
  const flips = perSample?.byTarget[0].flatMap(({ flip }) => {
    const steps = flip && ('recipe' in flip.change ? flip.change.recipe.steps : flip.change.edits);
    return steps ? [steps.map(({ operator }) => familyOf.get(operator))] : [];
  });
  const figures = [...new Set(familyOf.values())].map((family) => {
    const own = challenges.filter(({ families }) => families.length === 1 && families[0] === family);
    const [worst] = ranked(own, ({ flipRate }) => flipRate);
    const sampleFlips = flips?.filter((families) => families.includes(family)).length ?? null;
    return { family, challenge: worst?.id ?? null, flipRate: worst?.flipRate ?? null, sampleFlips };
  });
  return ranked(figures, ({ flipRate }) => flipRate ?? -1);
}

/** Only for texts, where typos would otherwise fill the first places of every list. */
export function familyTable(result: RunResult): Table {
  const isText = (result.config as { domain?: string }).domain === 'text';
  const families = isText && result.challenges.length > 0 ? result.families : [];
  const rows = families.map((each) => ({ ...each, worst: result.challenges.find(({ id }) => id === each.challenge) }));
  return withoutEmptyColumns(
    tableOf(rows, {
      Family: ({ family }) => family,
      [wordsOf(result).flipRate]: ({ worst }) => (worst ? flipRateWithInterval(worst) : 'no challenge'),
      'In flips by sample': ({ sampleFlips }) => (sampleFlips === null ? 'n/a' : count(sampleFlips)),
      Change: ({ worst }) => worst?.description ?? '',
    }),
  );
}
