// A sample is judged by its parts: a picture's objects or regions, or a text's labels. In most tasks it is one part.

export const OBJECT_SIZES = ['small', 'medium', 'large'] as const;
export type ObjectSize = (typeof OBJECT_SIZES)[number];

/**
 * Something that a model has to find, or a false alarm. A judgement lists the true parts first, in the truth's order,
 * so that a change's line up with the clean ones. Its false alarms are only those that the clean sample did not have.
 */
export interface Part {
  /** Null where it does not count, as a crowd or an object that has left the frame. A false alarm never passes. */
  passed: boolean | null;
  isFalseAlarm?: true;
  /** A place among the model's classes. */
  label?: number;
  size?: ObjectSize;
  /** For a part that a change has lost: the class of what the model now finds there. */
  takenFor?: number;
}

/** Picks the parts of a slice. */
export type PartFilter = (part: Part) => boolean;

export type Count = [hits: number, eligible: number];

const PASSED: Part[] = [{ passed: true }];
const FAILED: Part[] = [{ passed: false }];

export const asOnePart = (passed: boolean): Part[] => (passed ? PASSED : FAILED);

function countOf(parts: Part[], keep: PartFilter | undefined, counts: (part: Part, place: number) => boolean): number {
  let total = 0;
  for (let place = 0; place < parts.length; place++)
    if (counts(parts[place], place) && (!keep || keep(parts[place]))) total++;
  return total;
}

const falseAlarmsIn = (changed: Part[] | null, keep?: PartFilter): number =>
  changed ? countOf(changed, keep, ({ isFalseAlarm }) => isFalseAlarm === true) : 0;

/** The parts that pass, of all that count. */
export function passCount(parts: Part[], keep?: PartFilter): Count {
  return [countOf(parts, keep, ({ passed }) => passed === true), countOf(parts, keep, ({ passed }) => passed !== null)];
}

/**
 * The lost parts and the new false alarms, of the parts that passed and those alarms. So the rate is never below the
 * share that is lost, however many samples have nothing to find. `changed` is null where the model was not asked.
 */
export function flipCount(clean: Part[], changed: Part[] | null, keep?: PartFilter): Count {
  const alarms = falseAlarmsIn(changed, keep);
  const passedAnd = (is: (after: Part['passed']) => boolean): number =>
    countOf(clean, keep, ({ passed }, place) => passed === true && is(changed ? changed[place].passed : true));
  return [alarms + passedAnd((after) => after === false), alarms + passedAnd((after) => after !== null)];
}

/** The parts that pass when clean and fail under no change, of all clean parts and the most alarms of any one change. */
export function robustCount(clean: Part[], changes: (Part[] | null)[], keep?: PartFilter): Count {
  const holds = ({ passed }: Part, place: number): boolean =>
    passed === true && changes.every((changed) => changed?.[place].passed !== false);
  const alarms = Math.max(0, ...changes.map((changed) => falseAlarmsIn(changed, keep)));
  return [countOf(clean, keep, holds), passCount(clean, keep)[1] + alarms];
}

/** What a change has made worse: each lost part, and each new false alarm. */
export function failuresAmong(clean: Part[], changed: Part[]): Part[] {
  return changed.filter((part, place) => part.isFalseAlarm || (part.passed === false && clean[place].passed));
}
