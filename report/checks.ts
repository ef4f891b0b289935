import { isMeasured } from '../core/recipes/gate.js';
import type { RunResult } from '../core/result/schema.js';
import type { Check, Verdict } from '../core/result/sign-off.js';
import { count, percent, percentWithInterval } from '../core/util/format.js';
import { checkLimits, type Finding, hardestToSettle } from '../core/verdict/checks.js';
import { overallOutcome } from '../core/verdict/outcome.js';
import { limitedSlices } from '../tasks/slices.js';
import type { ModelEvidence } from './evidence.js';
import type { RunRecord } from './record.js';
import type { Table } from './tables.js';
import { inSentence, wordsOf } from './words.js';

type Checked = Pick<Verdict, 'outcome' | 'checks' | 'samplesNeeded'>;

function figureOf({ name, measured, deciding }: Finding, result: RunResult): string {
  const { answers, flip, robust } = wordsOf(result);
  const value = percentWithInterval(measured);
  if (name === 'minCleanAccuracy') return `clean accuracy is ${value}`;
  if (name === 'minRobustAccuracy') return `${robust.toLowerCase()}: ${value}`;
  return `${value} of the ${answers} ${flip} under "${inSentence(deciding?.description ?? '')}"`;
}

function reasonOf({ outcome, validShare, samplesNeeded, strict, measured, name }: Finding): string {
  const valid = validShare !== null && validShare < 1 ? `; ${percent(validShare)} of the changes are valid` : '';
  if (outcome !== 'inconclusive') return valid;
  if (validShare !== null && !isMeasured({ value: validShare })) return `${valid}, so it is not measured`;
  const harder = name === 'maxFlipRate' ? 'With the rejected changes counted' : 'With all that was measured';
  const differs = strict && strict.value !== measured?.value ? `. ${harder}, it is ${percentWithInterval(strict)}` : '';
  const needed = samplesNeeded === null ? '' : `. About ${count(samplesNeeded)} held-out samples would settle it`;
  return `${valid}${differs}${needed}`;
}

function messageOf(finding: Finding, model: string, result: RunResult): string {
  const { slice, name, limit, measured } = finding;
  const whose = slice === null ? model : `${model}, ${slice}`;
  if (!measured) return `${whose}: no held-out sample was measured for ${name}.`;
  const bound = `${name === 'maxFlipRate' ? 'at most' : 'at least'} ${percent(limit)} is required`;
  return `${whose}: ${figureOf(finding, result)}, and ${bound}${reasonOf(finding)}.`;
}

const isOver = ({ name, measured, limit }: Check): boolean =>
  measured !== null && (name === 'maxFlipRate' ? measured.value > limit : measured.value < limit);

/** The check that the outcome turns on. */
export function decidingCheck({ outcome, checks }: Pick<Verdict, 'outcome' | 'checks'>): Check | undefined {
  const alike = checks.filter((check) => check.outcome === outcome);
  return outcome === 'inconclusive' && alike.length > 0 ? hardestToSettle(alike, isOver) : alike[0];
}

/** A run stops early on a failure, which the held-out samples or a review may then not bear out. */
function withoutEarlyPass(check: Check): Check {
  if (check.outcome !== 'pass' || check.name === 'minCleanAccuracy') return check;
  const message = `${check.message} But the run stopped early, and a pass takes all of it.`;
  return { ...check, outcome: 'inconclusive', stoppedEarly: true, message };
}

/** Holds the models that the run hands over against `require`: each hardened one in its original's place. */
export function checkRequirements(
  record: RunRecord,
  evidence: ModelEvidence[],
  result: RunResult,
  further: RunResult[],
): Checked {
  const { require: required, harden } = record.run.request.config;
  if (!required) return { outcome: null, checks: [], samplesNeeded: null };
  const places = [...record.models.keys()].filter((place) => {
    const { group } = record.models[place];
    const isHardened = (harden && place === 0) || further.some(({ name }) => name === result.models[place].name);
    return group === 'original' ? !isHardened : group === 'hardened';
  });
  // A run that stopped short has not looked for the worst case, and so cannot pass.
  const isWhole = record.run.status === 'completed' && places.every((place) => record.models[place].extraCases);
  const isCutShort = [...record.searches.values()].some((search) => search.isCutShort);
  const checks = (isWhole ? places : []).flatMap((place) =>
    checkLimits(required, limitedSlices(required, evidence[place].baseline), evidence[place]).map((finding): Check => {
      const { deciding, strict: _strict, ...rest } = finding;
      const { name: model } = result.models[place];
      const check = { model, ...rest, challenge: deciding?.id ?? null, message: messageOf(finding, model, result) };
      return isCutShort ? withoutEarlyPass(check) : check;
    }),
  );
  checks.push(...further.flatMap(({ verdict }) => verdict.checks));
  const isOpen = !isWhole || further.some(({ verdict }) => verdict.checks.length === 0);
  const outcome = overallOutcome([
    ...checks.map((check) => check.outcome),
    ...(isOpen ? (['inconclusive'] as const) : []),
  ]);
  const samplesNeeded = outcome === 'inconclusive' ? (decidingCheck({ outcome, checks })?.samplesNeeded ?? null) : null;
  return { outcome, checks, samplesNeeded };
}

const ORDER = ['fail', 'inconclusive', 'pass'];

/** Those that fail first, and at most `most` of them. */
export function checkTable({ verdict: { checks } }: RunResult, most: number): Table {
  const sorted = checks.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
  const rest = sorted.length - most;
  return {
    head: ['Outcome', 'Check'],
    rows: [
      ...sorted.slice(0, most).map(({ outcome, message }) => [outcome, message]),
      ...(rest > 0 ? [['', `${count(rest)} more are in "aeb result --json".`]] : []),
    ],
  };
}
