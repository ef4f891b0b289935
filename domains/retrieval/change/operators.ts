import type { Edit, Editor, EditSite } from '../../../core/search/per-sample/editor.js';
import { range } from '../../../core/util/arrays.js';
import { deriveSeed } from '../../../core/util/random.js';
import type { ChangeInput, Operators } from '../../domain.js';
import type { Changed } from '../../operators.js';
import type { Texts } from '../../text/view.js';
import type { Query } from '../query.js';

/** An edit's site is its document's place times this, plus its site within the document. */
const SITES_A_DOCUMENT = 1000;

function attackedPlaces({ candidates }: Query): number[] {
  return range(candidates.length).filter((place) => candidates[place].attacked);
}

function pairAt({ text, candidates }: Query, place: number): Texts {
  return [text, candidates[place].text];
}

/** The very same query where no text differs, which tells the caller that it needs no scoring. */
function withTexts(query: Query, texts: Map<number, string>): Query {
  if ([...texts].every(([place, text]) => text === query.candidates[place].text)) return query;
  return {
    ...query,
    candidates: query.candidates.map((each, place) => ({ ...each, text: texts.get(place) ?? each.text })),
  };
}

export function changeAttacked(query: Query, change: (text: string, place: number) => string): Query {
  return withTexts(
    query,
    new Map(attackedPlaces(query).map((place) => [place, change(query.candidates[place].text, place)])),
  );
}

/** A query is as faithful as its least faithful document. */
function merged(query: Query, places: number[], pairs: Changed<Texts>[]): Changed<Query> {
  return {
    sample: withTexts(query, new Map(places.map((place, i) => [place, pairs[i].sample[1]]))),
    fidelity: Math.min(1, ...pairs.map(({ fidelity }) => fidelity)),
  };
}

async function changeDocuments(
  inputs: ChangeInput<Query>[],
  change: (pairs: ChangeInput<Texts>[]) => Promise<Changed<Texts>[]>,
): Promise<Changed<Query>[]> {
  const places = inputs.map(({ sample }) => attackedPlaces(sample));
  const pairs = inputs.flatMap((input, i) =>
    places[i].map((place) => ({
      ...input,
      sample: pairAt(input.sample, place),
      seed: deriveSeed(input.seed, input.sample.candidates[place].id),
      donor: () => pairAt(input.donor(), 0),
    })),
  );
  const changed = await change(pairs);
  return inputs.map(({ sample }, i) => merged(sample, places[i], changed.splice(0, places[i].length)));
}

function editsOf(edits: Edit[], place: number): Edit[] {
  return edits
    .filter(({ site }) => Math.floor(site / SITES_A_DOCUMENT) === place)
    .map((edit) => ({ ...edit, site: edit.site % SITES_A_DOCUMENT }));
}

function documentEditor(editor: Editor<Texts>): Editor<Query> {
  return {
    async sites(query, seed) {
      const sites: EditSite<Query>[] = [];
      for (const place of attackedPlaces(query)) {
        for (const { probe, edits } of await editor.sites(pairAt(query, place), deriveSeed(seed, place))) {
          sites.push({
            edits: edits.map((edit) => ({ ...edit, site: place * SITES_A_DOCUMENT + edit.site })),
            probe: probe && withTexts(query, new Map([[place, probe[1]]])),
          });
        }
      }
      return sites;
    },
    async apply(query, candidates) {
      const places = attackedPlaces(query);
      const byDocument: Changed<Texts>[][] = [];
      for (const place of places) {
        const own = candidates.map((edits) => editsOf(edits, place));
        byDocument.push(await editor.apply(pairAt(query, place), own));
      }
      return candidates.map((_, i) =>
        merged(
          query,
          places,
          byDocument.map((changes) => changes[i]),
        ),
      );
    },
    describe: (query, edits) =>
      attackedPlaces(query)
        .filter((place) => editsOf(edits, place).length > 0)
        .map(
          (place) => `${query.candidates[place].id}: ${editor.describe(pairAt(query, place), editsOf(edits, place))}`,
        )
        .join('; '),
  };
}

/** Operators on pairs of a query and a document, applied to each of a query's attacked documents. */
export function documentOperators(pairs: Operators<Texts>): Operators<Query> {
  return {
    specs: pairs.specs,
    presets: pairs.presets,
    unusable: pairs.unusable,
    borrows: pairs.borrows,
    change: (inputs, steps) => changeDocuments(inputs, (each) => pairs.change(each, steps)),
    async apply(inputs, steps) {
      const ungated = async (each: ChangeInput<Texts>[]): Promise<Changed<Texts>[]> =>
        (await pairs.apply(each, steps)).map((sample) => ({ sample, fidelity: 1 }));
      return (await changeDocuments(inputs, ungated)).map(({ sample }) => sample);
    },
    describe: (steps) => pairs.describe(steps),
    edits: pairs.edits && documentEditor(pairs.edits),
  };
}
