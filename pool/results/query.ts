import { range, ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { withoutSettings } from './names.js';
import type { PoolSample } from './results.js';

/** A personal benchmark: the samples that meet all of these conditions. */
export interface Query {
  /** A sample needs every one of them. */
  tags?: string[];
  /** A sample needs one of them. */
  sources?: string[];
  /** Challenge families. A sample needs one of them. */
  families?: string[];
  /** A sample's text has to be close to this in meaning. */
  about?: string;
  /** The least cosine similarity to `about`. */
  similarity?: number;
  /** At most this many samples, the closest to `about`. */
  nearest?: number;
}

const DEFAULT_SIMILARITY = 0.25;

export const familyTag = (family: string): string => `family:${family}`;

/** Without the conditions that are not set. */
export function checkedQuery({ tags, sources, families, about, similarity, nearest }: Query): Query {
  if (!about?.trim() && (similarity !== undefined || nearest !== undefined)) {
    throw new UserError('--similarity and --nearest measure closeness to a topic. Give one with --about.');
  }
  if (similarity !== undefined && !(Math.abs(similarity) <= 1)) {
    throw new UserError(
      `The similarity is a cosine from -1 to 1, not ${similarity}. The default is ${DEFAULT_SIMILARITY}.`,
    );
  }
  if (nearest !== undefined && !(Number.isInteger(nearest) && nearest > 0)) {
    throw new UserError(`--nearest takes a number of samples, 1 or more, not ${nearest}.`);
  }
  const all = { tags, sources, families, about: about?.trim(), similarity, nearest };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined && String(value) !== ''));
}

export function describeQuery({ tags, sources, families, about }: Query): string {
  const parts = [
    tags && `tagged ${tags.join(' and ')}`,
    sources && `from ${sources.join(' or ')}`,
    families && `of the family ${families.join(' or ')}`,
    about && `about "${about}"`,
  ];
  return parts.filter(Boolean).join(', ') || 'all samples';
}

/** A misspelt name would otherwise just select less. */
function checkKnown(kind: string, wanted: string[], known: string[]): void {
  const present = new Set(known);
  const unknown = wanted.find((name) => !present.has(name));
  if (unknown === undefined) return;
  throw new UserError(
    `No sample has the ${kind} "${unknown}". Known: ${shortList([...present].sort(), 20) || 'none'}.`,
  );
}

/** A name that is no source stands for the task of that name with any settings. */
export function sourcesNamed(wanted: string[], all: string[]): string[] {
  const known = [...new Set(all)];
  return wanted.flatMap((name) => {
    const found = known.includes(name) ? [name] : known.filter((source) => withoutSettings(source) === name);
    if (found.length === 0) checkKnown('source', [name], known);
    return found;
  });
}

/** The places of the samples that meet the query's conditions on tags, sources and families. */
export function samplesMatching(samples: PoolSample[], { tags = [], sources = [], families = [] }: Query): number[] {
  const allTags = samples.flatMap((sample) => sample.tags);
  const prefix = familyTag('');
  const knownFamilies = allTags.filter((tag) => tag.startsWith(prefix)).map((tag) => tag.slice(prefix.length));
  const knownSources = samples.map(({ source }) => source);
  checkKnown('tag', tags, allTags);
  const named = sourcesNamed(sources, knownSources);
  checkKnown('family', families, knownFamilies);
  return range(samples.length).filter((j) => {
    const sample = samples[j];
    return (
      tags.every((tag) => sample.tags.includes(tag)) &&
      (sources.length === 0 || named.includes(sample.source)) &&
      (families.length === 0 || families.some((family) => sample.tags.includes(familyTag(family))))
    );
  });
}

/** The places of the similarities that are close enough, the closest first. */
export function closeEnough(similarities: number[], { about, similarity, nearest }: Query): number[] {
  const least = similarity ?? (nearest === undefined ? DEFAULT_SIMILARITY : -1);
  const closestFirst = ranked(range(similarities.length), (i) => similarities[i]);
  const close = closestFirst.filter((i) => similarities[i] >= least).slice(0, nearest);
  if (close.length > 0) return close;
  throw new UserError(
    `No sample is about "${about}": the closest has a similarity of ${similarities[closestFirst[0]].toFixed(2)}, ` +
      `under ${least}. Reword it, or pass --nearest or a lower --similarity.`,
  );
}
