import { sha256 } from '../../core/util/hash.js';
import type { Results } from './results.js';

/** The sample of votes that name none. */
export const ANY_SAMPLE = 'votes';

const short = (parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 32);

/** For each vote: who judged which pair on which sample, and how often they had done so before. Never the answer. */
export function questionKeys({ models, samples, votes }: Results): string[] {
  const asked = new Map<string, number>();
  return votes.map(({ sample, left, right, voter }) => {
    const question = JSON.stringify([samples[sample].name, [models[left], models[right]].sort(), voter]);
    asked.set(question, (asked.get(question) ?? 0) + 1);
    return short([question, asked.get(question)]);
  });
}

/**
 * What makes a vote the same as one that was added before. Without a voter and a sample, two files can hold equal
 * votes that are not the same. Such a vote is known by all that comes before it, which a file that has grown keeps.
 */
export function voteKeys(results: Results): string[] {
  let before = '';
  return questionKeys(results).map((key, i) => {
    const { voter, sample, left, outcome } = results.votes[i];
    if (voter !== null && results.samples[sample].name !== ANY_SAMPLE) return key;
    before = short([before, key, results.models[left], outcome]);
    return before;
  });
}
