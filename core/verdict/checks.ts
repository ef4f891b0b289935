import { LIMIT_NAMES, type LimitName, type Limits } from '../config/requirements.js';
import type { Outcomes } from '../samples/outcomes.js';
import { type Baseline, clustersOf, passesClean, samplesOf } from '../samples/target.js';
import { rateTail } from '../statistics/binomial.js';
import { type Rate, shareOf } from '../statistics/index.js';
import { ranked } from '../util/arrays.js';
import { type Case, flippedSamples } from './cases.js';
import { type Decision, type FlipEvidence, judgeRate, overallOutcome } from './outcome.js';

export interface JudgedCase extends Pick<Case, 'id' | 'description' | 'outcomes'> {
  /** The same recipe without the gate, on the samples that the gate turned away. */
  gatedOut?: Outcomes;
  /** Whether it counts towards the robust accuracy. A pass has to cover the other cases too. */
  isChallenge: boolean;
}

/** All that is known of one model on held-out samples. */
export interface Evidence {
  baseline: Baseline;
  /** All on the same samples. */
  cases: JudgedCase[];
  /** A search for each sample, which has samples of its own. */
  perSample?: JudgedCase;
}

/** Some of the samples, with limits of their own. */
export interface LimitedSlice {
  name: string;
  samples: number[];
  limits: Limits;
  /** How many slices one key of the config set these limits for. */
  siblings: number;
}

export interface Finding extends Decision {
  slice: string | null;
  name: LimitName;
  limit: number;
  measured: Rate | null;
  deciding: Pick<Case, 'id' | 'description'> | null;
  validShare: number | null;
  /** With no rejected change counted as a pass. */
  strict: Rate | null;
}

/** The chance of a false failure, over all the slices that one key sets a limit for. */
const FALSE_FAILURES = 0.025;

/** A case by sample, so that any slice of it is quick to count. */
interface CaseSets extends Pick<Case, 'id' | 'description'> {
  isChallenge: boolean;
  measured: Set<number>;
  flipped: Set<number>;
  invalid: Set<number>;
  /** Flipped with or without the gate. */
  broken: Set<number>;
  /** Invalid, and never put to the model. */
  unknown: Set<number>;
  selected: Set<number>;
}

function setsOf({ id, description, isChallenge, outcomes, gatedOut }: JudgedCase, baseline: Baseline): CaseSets {
  const where = (each: Outcomes, keep: (place: number) => boolean): number[] => each.samples.filter((_, i) => keep(i));
  const flipped = flippedSamples(outcomes, baseline);
  const invalid = where(outcomes, (i) => outcomes.fidelities[i] !== null && outcomes.predictions[i] === null);
  const asked = new Set(gatedOut && where(gatedOut, (i) => gatedOut.predictions[i] !== null));
  return {
    id,
    description,
    isChallenge,
    measured: new Set(outcomes.samples),
    selected: new Set(where(outcomes, (i) => outcomes.fidelities[i] !== null)),
    flipped: new Set(flipped),
    invalid: new Set(invalid),
    broken: new Set([...flipped, ...(gatedOut ? flippedSamples(gatedOut, baseline) : [])]),
    unknown: new Set(invalid.filter((sample) => !asked.has(sample))),
  };
}

/** One rate of failures to hold against a limit. */
interface FailureRate extends FlipEvidence {
  deciding: Finding['deciding'];
  /** How many held-out samples, in or out of the slice, it took to get it. */
  heldOut: number;
}

const complement = (counted: Rate | null): Rate | null =>
  counted && {
    ...counted,
    count: counted.total - counted.count,
    value: 1 - counted.value,
    low: 1 - counted.high,
    high: 1 - counted.low,
  };

class LimitChecker {
  private readonly cases: CaseSets[];
  private readonly perSample: CaseSets[];
  private readonly heldOut: number;

  constructor(private readonly evidence: Evidence) {
    const { baseline, cases, perSample } = evidence;
    this.cases = cases.map((each) => setsOf(each, baseline));
    this.perSample = perSample ? [setsOf(perSample, baseline)] : [];
    this.heldOut = baseline.heldOut.filter(Boolean).length;
  }

  findings(slice: string | null, samples: number[], limits: Limits, siblings: number): Finding[] {
    const members = samples.filter((sample) => this.evidence.baseline.heldOut[sample]);
    return LIMIT_NAMES.flatMap((name) => {
      const limit = limits[name];
      if (limit === undefined) return [];
      // A least accuracy is a highest share of failures.
      const isAccuracy = name !== 'maxFlipRate';
      const { rate, ...decision } = decide(this.rates(name, members), isAccuracy ? 1 - limit : limit, siblings);
      const [measured, strict] = [rate?.flips, rate?.strict].map((each = null) =>
        isAccuracy ? complement(each) : each,
      );
      const validShare = rate?.valid?.value ?? null;
      return { slice, name, limit, ...decision, measured, strict, validShare, deciding: rate?.deciding ?? null };
    });
  }

  private share(samples: number[], isHit: (sample: number) => boolean): Rate | null {
    return shareOf(samples.map(isHit), clustersOf(this.evidence.baseline, samples));
  }

  private isWrong = (sample: number): boolean => !passesClean(this.evidence.baseline, sample);

  private rates(name: LimitName, members: number[]): FailureRate[] {
    if (name === 'maxFlipRate') return [...this.cases, ...this.perSample].map((each) => this.flips(each, members));
    if (name === 'minRobustAccuracy')
      return [this.cases, ...this.perSample.map((each) => [each])].flatMap((cases) => this.failures(cases, members));
    return [{ flips: this.share(members, this.isWrong), valid: { value: 1 }, deciding: null, heldOut: this.heldOut }];
  }

  private flips(each: CaseSets, members: number[]): FailureRate {
    const { id, description, measured, selected, flipped, invalid, broken, unknown } = each;
    const right = members.filter((sample) => measured.has(sample) && !this.isWrong(sample));
    const changed = right.filter((sample) => selected.has(sample));
    return {
      flips: this.share(right, (sample) => flipped.has(sample)),
      // A recipe that selects other samples leaves these as they were.
      valid: this.share(changed, (sample) => !invalid.has(sample)) ?? { value: 1 },
      strict: this.share(
        right.filter((sample) => !unknown.has(sample)),
        (sample) => broken.has(sample),
      ),
      deciding: { id, description },
      heldOut: measured.size,
    };
  }

  private failures(cases: CaseSets[], members: number[]): FailureRate[] {
    if (cases.length === 0) return [];
    const samples = members.filter((sample) => cases[0].measured.has(sample));
    const challenges = cases.filter(({ isChallenge }) => isChallenge);
    const [leastValid] = ranked(
      cases.map((each) => this.flips(each, members)),
      ({ valid }) => -(valid?.value ?? 0),
    );
    return [
      {
        flips: this.share(samples, (at) => this.isWrong(at) || challenges.some(({ flipped }) => flipped.has(at))),
        strict: this.share(samples, (at) => this.isWrong(at) || cases.some(({ broken }) => broken.has(at))),
        valid: leastValid.valid,
        deciding: null,
        heldOut: cases[0].measured.size,
      },
    ];
  }
}

/** Of many small slices, some are past any limit by chance. */
function isChance(flips: Rate | null, limit: number, siblings: number): boolean {
  if (!flips || siblings === 1) return false;
  return rateTail(flips, limit) > FALSE_FAILURES / siblings;
}

function decide(rates: FailureRate[], limit: number, siblings: number): Decision & { rate?: FailureRate } {
  const judged = rates.map((rate): Decision & { rate: FailureRate } => {
    const total = rate.flips?.total ?? 0;
    let { outcome, samplesNeeded } = judgeRate(rate, limit);
    if (outcome === 'fail' && isChance(rate.flips, limit, siblings))
      [outcome, samplesNeeded] = ['inconclusive', Math.ceil(total * (1 + Math.log(siblings)))];
    return { rate, outcome, samplesNeeded: samplesNeeded && Math.ceil((samplesNeeded * rate.heldOut) / total) };
  });
  const outcome = overallOutcome(judged.map((each) => each.outcome));
  const alike = judged.filter((each) => each.outcome === outcome);
  const isOver = ({ rate }: { rate: FailureRate }): boolean => (rate.flips?.value ?? 0) > limit;
  if (outcome === 'inconclusive' && alike.length > 0) return hardestToSettle(alike, isOver);
  return ranked(alike, ({ rate }) => rate.flips?.value ?? 0)[0] ?? { outcome, samplesNeeded: null };
}

/** Of inconclusive judgements: one that is over its limit settles them all by failing; otherwise each has to pass. */
export function hardestToSettle<T extends Decision>(open: T[], isOver: (each: T) => boolean): T {
  const failing = open.filter((each) => isOver(each) && each.samplesNeeded !== null);
  return failing.length > 0
    ? ranked(failing, ({ samplesNeeded }) => -(samplesNeeded ?? 0))[0]
    : ranked(open, ({ samplesNeeded }) => samplesNeeded ?? Number.MAX_VALUE)[0];
}

/** Holds one model against each limit: first overall, then slice by slice. */
export function checkLimits(required: Limits, slices: LimitedSlice[], evidence: Evidence): Finding[] {
  const checker = new LimitChecker(evidence);
  return [
    ...checker.findings(null, samplesOf(evidence.baseline, 'held-out', 0), required, 1),
    ...slices.flatMap(({ name, samples, limits, siblings }) => checker.findings(name, samples, limits, siblings)),
  ];
}
