// A JSON body with places such as {{text}}. They are filled in as values, so a sample can never change its structure.

import { suggest } from '../../core/config/check.js';
import { UserError } from '../../core/util/errors.js';
import type { DecodedBatch, Picture } from '../model.js';

export const KEY_PLACE = '{{key}}';
const PLACE = /\{\{\s*([^{}]*?)\s*\}\}/g;
const COLUMN = 'row.';
const SAMPLE_PLACES = ['picture', 'width', 'height', 'text', 'text2', 'row', 'values'];

/** What one sample has for each place. */
export type Filling = Map<string, unknown>;

function placesIn(part: unknown): string[] {
  if (typeof part === 'string')
    return [...part.matchAll(PLACE)].map(([, name]) => name).filter((name) => name !== 'key');
  if (typeof part !== 'object' || part === null) return [];
  return Object.values(part).flatMap(placesIn);
}

/** Whether each place lies in a list of one item, which a batch can repeat. */
function isRepeatable(part: unknown): boolean {
  if (typeof part !== 'object' || part === null) return placesIn(part).length === 0;
  return (Array.isArray(part) && part.length === 1) || Object.values(part).every(isRepeatable);
}

export function templateProblem(request: unknown, isBatch: boolean): string | undefined {
  const places = placesIn(request);
  const unknown = places.find((place) => !SAMPLE_PLACES.includes(place) && !place.startsWith(COLUMN));
  if (unknown !== undefined)
    return `has an unknown place {{${unknown.slice(0, 20)}}} in its "request". ${suggest(unknown, SAMPLE_PLACES)}`;
  if (places.every((place) => place === 'width' || place === 'height'))
    return 'has no place for the sample in its "request". Put in "{{picture}}", "{{text}}" or "{{row}}", with the quotes.';
  if (isBatch && !isRepeatable(request))
    return 'has a "batch", so each place in its "request" has to lie in a list of one item, as in ["{{text}}"].';
  return undefined;
}

/** PNG, since JPEG would add a change of its own. */
async function base64Of({ width, height, data }: Picture): Promise<string> {
  const { default: sharp } = await import('sharp');
  const png = await sharp(data, { raw: { width, height, channels: 3 } })
    .png({ compressionLevel: 1 })
    .toBuffer();
  return png.toString('base64');
}

export async function fillingOf(batch: DecodedBatch, sample: number): Promise<Filling> {
  if ('texts' in batch) return new Map(batch.texts[sample].map((text, i) => [i === 0 ? 'text' : 'text2', text]));
  if ('pictures' in batch) {
    const { width, height } = batch.pictures[sample];
    return new Map(Object.entries({ picture: await base64Of(batch.pictures[sample]), width, height }));
  }
  const cells = batch.columns.map(({ name, cells }) => [name, cells[sample]] as const);
  return new Map<string, unknown>([
    ['row', Object.fromEntries(cells)],
    ['values', cells.map(([, cell]) => cell)],
    ...cells.map(([name, cell]) => [COLUMN + name, cell] as const),
  ]);
}

interface Template {
  /** The endpoint's. */
  name: string;
  request: unknown;
  key?: string;
  isBatch: boolean;
}

/** In a batch, the list of one item that lies nearest around a place gets an item for each sample. */
export function bodyOf({ name, request, key, isBatch }: Template, samples: Filling[]): unknown {
  if (samples[0].has('text2') && !placesIn(request).includes('text2'))
    throw new UserError(
      `The samples are pairs of texts. Put "{{text2}}" into the "request" of the endpoint "${name}".`,
    );
  const valueIn = (sample: Filling, place: string): unknown => {
    if (place === 'key') return key;
    if (sample.has(place)) return sample.get(place);
    throw new UserError(
      `The "request" of the endpoint "${name}" has a place {{${place}}}, and the samples have none. ` +
        `${suggest(place, [...sample.keys()])} Correct it, or the config's "domain".`,
    );
  };
  const fill = (part: unknown, sample: Filling, repeats: boolean): unknown => {
    if (typeof part === 'string') {
      const [first] = part.matchAll(PLACE);
      if (first?.[0] === part) return valueIn(sample, first[1]);
      return part.replace(PLACE, (_, place: string) => {
        const value = valueIn(sample, place) ?? '';
        return typeof value === 'string' ? value : JSON.stringify(value);
      });
    }
    if (typeof part !== 'object' || part === null) return part;
    if (!Array.isArray(part))
      return Object.fromEntries(Object.entries(part).map(([field, inner]) => [field, fill(inner, sample, repeats)]));
    if (repeats && part.length === 1 && !isRepeatable(part[0]))
      return samples.map((each) => fill(part[0], each, false));
    return part.map((item) => fill(item, sample, repeats));
  };
  return fill(request, samples[0], isBatch);
}
