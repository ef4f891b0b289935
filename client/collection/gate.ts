import { range, sum } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { percent, percentWithInterval } from '../../core/format.js';
import { mcNemar } from '../../core/statistics/index.js';
import type { Check, ModelScores } from './replay-result.js';

/** The chance that a model as good as its baseline fails any of the checks. */
const FALSE_ALARM_RATE = 0.05;

interface Count {
  count: number;
  total: number;
}

/** The one-sided exact McNemar test, from the samples on which only one of two models fails. */
export function pairedPValue(onlyNew: number, onlyOld: number): number {
  return onlyNew > onlyOld ? mcNemar(onlyNew, onlyOld) / 2 : 1;
}

/** The one-sided Fisher exact test that `a` is the higher rate. */
export function unpairedPValue(a: Count, b: Count): number {
  const logFactorial = new Float64Array(a.total + b.total + 1);
  for (let n = 2; n < logFactorial.length; n++) logFactorial[n] = logFactorial[n - 1] + Math.log(n);
  const logChoose = (n: number, k: number): number => logFactorial[n] - logFactorial[k] - logFactorial[n - k];
  const hits = a.count + b.count;
  const terms = range(Math.min(hits, a.total) - a.count + 1, a.count).map((k) =>
    Math.exp(logChoose(a.total, k) + logChoose(b.total, hits - k) - logChoose(a.total + b.total, hits)),
  );
  return Math.min(1, sum(terms));
}

/** Holm's correction for testing several things at once. */
export function holm(pValues: number[]): number[] {
  const corrected = [...pValues];
  let floor = 0;
  for (const [rank, place] of range(pValues.length)
    .sort((a, b) => pValues[a] - pValues[b])
    .entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * pValues[place]));
    corrected[place] = floor;
  }
  return corrected;
}

/** Among `places`, how many have a 1 in `a` alone, and in `b` alone. */
function disagreements(a: string, b: string, places: number[]): [number, number] {
  return [places.filter((i) => a[i] > b[i]).length, places.filter((i) => a[i] < b[i]).length];
}

function inBoth(length: number, a?: string, b?: string): number[] {
  return range(length).filter((i) => a?.[i] !== '0' && b?.[i] !== '0');
}

/** The places that count towards both models' clean accuracy. */
export function cleanInBoth(a: ModelScores, b: ModelScores): number[] {
  return inBoth(a.right.length, a.counted, b.counted);
}

export function limitChecks({ challenges }: ModelScores, limit: number): Check[] {
  if (challenges.every(({ changed }) => changed === 0)) {
    throw new UserError(
      "No recipe makes a valid change on this data, so there is nothing to gate on. Pass data like the collection's.",
    );
  }
  return challenges.map(({ id, description, flips }) => {
    const passed = flips.value <= limit;
    const message = `${description}: flips ${percentWithInterval(flips)}, ${passed ? 'within' : 'over'} the limit of ${percent(limit)}.`;
    return { gate: 'max-flip-rate', challenge: id, passed, message };
  });
}

/** Whether `now` is worse than `before` beyond noise. Paired, flips are compared on the samples that both get right. */
export function baselineChecks(now: ModelScores, before: ModelScores, paired: boolean): Check[] {
  const all = cleanInBoth(now, before);
  const accuracy = {
    challenge: null,
    finding: `Clean accuracy is ${percent(now.clean.value)} against ${percent(before.clean.value)}`,
    p: paired ? pairedPValue(...disagreements(before.right, now.right, all)) : unpairedPValue(before.clean, now.clean),
  };
  const flipRates = now.challenges.map(({ id, description, flips, flipped, counted }) => {
    const old = before.challenges.find((challenge) => challenge.id === id);
    if (!old) throw new UserError(`The baseline has no challenge ${id}. Replay its model on this collection again.`);
    const bothRight = inBoth(now.right.length, counted ?? now.right, old.counted ?? before.right);
    return {
      challenge: id,
      finding: `${description}: flips ${percent(flips.value)} against ${percent(old.flips.value)}`,
      p: paired ? pairedPValue(...disagreements(flipped, old.flipped, bothRight)) : unpairedPValue(flips, old.flips),
    };
  });
  const tests = [accuracy, ...flipRates];
  return holm(tests.map(({ p }) => p)).map((pValue, i) => {
    const passed = pValue >= FALSE_ALARM_RATE;
    const verdict = `${passed ? 'not worse' : 'worse'} beyond noise (p = ${Number(pValue.toPrecision(2))})`;
    const message = `${tests[i].finding} for ${before.model.name}, ${verdict}.`;
    return { gate: 'baseline', challenge: tests[i].challenge, passed, message, pValue };
  });
}
