// A sample's parts as text: 1 passes, 0 fails, - does not count, and a is a false alarm.
import type { Part } from '../../core/samples/parts.js';

export const MARKS = /^[01-]*a*$/;

const PARTS: Record<string, Part> = {
  1: { passed: true },
  0: { passed: false },
  '-': { passed: null },
  a: { passed: false, isFalseAlarm: true },
};

export function marksOf(parts: Part[]): string {
  return parts
    .map(({ passed, isFalseAlarm }) => (isFalseAlarm ? 'a' : passed === null ? '-' : Number(passed)))
    .join('');
}

export const partsOf = (marks: string): Part[] => Array.from(marks, (mark) => PARTS[mark]);

/** Whether two judgements have as many true parts. */
export const linesUp = (a: string, b: string): boolean => a.replaceAll('a', '').length === b.replaceAll('a', '').length;
