// How the pool keeps apart what a harness calls by one name.
import { hashOf } from '../../core/util/hash.js';

const LONGEST_VALUE = 40;
const LONGEST_SETTINGS = 150;
const SECRET = /(^|_)(key|token|secret|password|auth|authorization|credentials?|headers?)$/i;

const shortHash = (value: unknown): string => `#${hashOf(value).slice(0, 7)}`;

/** A value that is long, or could hold a login, stands as its hash. */
function shown(value: unknown): string {
  const text = [value].flat().join('+');
  const isPlain = [value].flat().every((each) => typeof each !== 'object');
  return isPlain && text.length <= LONGEST_VALUE && /^[\p{L}\p{N} _./+-]*$/u.test(text) ? text : shortHash(value);
}

/** As in `gsm8k (shots=5)`. Settings that are empty or secret are left out. */
export function withSettings(name: string, settings: Record<string, unknown>): string {
  const listed = Object.entries(settings)
    .filter(([key, value]) => !SECRET.test(key) && !['null', '""', '[]', '{}'].includes(JSON.stringify(value ?? null)))
    .map(([key, value]) => `${key}=${shown(value)}`)
    .sort()
    .join(', ');
  return listed ? `${name} (${listed.length > LONGEST_SETTINGS ? shortHash(listed) : listed})` : name;
}

export function withoutSettings(name: string): string {
  return name.replace(/ \([^()]*\)$/, '');
}

/** The first text keeps a sample's name. */
export function sampleName(name: string, text: string | null, firstText: string | null | undefined): string {
  return text && firstText && text !== firstText ? `${name}${shortHash(text)}` : name;
}

/** A branch moves, so one name can stand for several commits. The first keeps it. */
export function modelName(name: string, commit: string | undefined, firstCommit: string | undefined): string {
  return commit && firstCommit && commit !== firstCommit ? `${name}@${commit.slice(0, 7)}` : name;
}
