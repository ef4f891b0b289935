import { groupBy, range, ranked } from '../util/arrays.js';
import { sha256 } from '../util/hash.js';
import { type Baseline, heldOutOf, sampleKey } from './target.js';

/** Sets of samples that grow by being joined. */
export class DisjointSets {
  private readonly parents: Uint32Array;

  constructor(size: number) {
    this.parents = Uint32Array.from(range(size));
  }

  /** The sample that stands for this one's set. */
  find(sample: number): number {
    const { parents } = this;
    let at = sample;
    while (parents[at] !== at) {
      parents[at] = parents[parents[at]];
      at = parents[at];
    }
    return at;
  }

  join(a: number, b: number): void {
    this.parents[this.find(a)] = this.find(b);
  }

  /** Joins the samples that have the same value. */
  joinEqual(values: readonly (string | number)[]): void {
    const firsts = new Map<string | number, number>();
    for (const [sample, value] of values.entries()) {
      const first = firsts.get(value);
      if (first === undefined) firsts.set(value, sample);
      else this.join(sample, first);
    }
  }
}

interface ClusterSources {
  keys: number[];
  /** Each sample's value in the column of `data.cluster`; empty where it has none. */
  named?: string[];
  /** Near copies. Samples with equal keys are copies anyway. */
  copies?: DisjointSets;
}

/** The set of copies to which more than half of these samples belong, if there is one. */
function mostlyCopiesOf(samples: number[], copies: DisjointSets): number | undefined {
  const [[set, members]] = ranked([...groupBy(samples, (sample) => copies.find(sample))], ([, own]) => own.length);
  return 2 * members.length > samples.length ? set : undefined;
}

/**
 * For each sample, its cluster's key; undefined where these are the samples' own keys and all differ. The key is the
 * least hash of the cluster's names, or else of its samples, so it depends on no order and seldom changes with new data.
 */
export function clusterKeys({
  keys,
  named,
  copies = new DisjointSets(keys.length),
}: ClusterSources): number[] | undefined {
  copies.joinEqual(keys);
  const samples = range(keys.length);
  // One shared sample, such as a black frame, must not chain all the videos together.
  const sets: (number | string)[] = samples.map((sample) => copies.find(sample));
  const least = new Map<number | string, number>();
  const lower = (set: number | string, key: number): unknown => least.set(set, Math.min(key, least.get(set) ?? key));
  for (const [name, members] of groupBy(named ? samples : [], (sample) => named?.[sample] ?? '')) {
    if (!name) continue;
    const set = mostlyCopiesOf(members, copies) ?? name;
    for (const sample of members) sets[sample] = set;
    lower(set, sampleKey(sha256(`cluster ${name}`)));
  }
  const hasName = new Set(least.keys());
  for (const sample of samples) if (!hasName.has(sets[sample])) lower(sets[sample], keys[sample]);
  return hasName.size === 0 && least.size === keys.length ? undefined : sets.map((set) => least.get(set) as number);
}

type Clustered = Pick<Baseline, 'keys' | 'clusters'>;

/**
 * The cluster keys of `all`, such that no sample that was in the search split of `part` is held out now. A cluster
 * keeps the key that it had there. Where it joins clusters of both splits, it takes one of the search split.
 */
export function keepingSplits(all: Clustered, part: Clustered, splitSeed: number): number[] | undefined {
  const [clusters, earlier] = [all.clusters ?? all.keys, part.clusters ?? part.keys];
  const clusterOf = new Map(all.keys.map((key, sample) => [key, clusters[sample]]));
  const heldOut = heldOutOf(part, splitSeed);
  const lastWins = range(earlier.length).sort((a, b) => +heldOut[b] - +heldOut[a] || earlier[b] - earlier[a]);
  const kept = new Map(lastWins.map((sample) => [clusterOf.get(part.keys[sample]), earlier[sample]]));
  const keys = clusters.map((cluster) => kept.get(cluster) ?? cluster);
  return all.clusters || keys.some((key, sample) => key !== clusters[sample]) ? keys : undefined;
}
