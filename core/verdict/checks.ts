import { LIMIT_NAMES, type LimitName, type Limits } from '../config/requirements.js';
import { changedParts, type Outcomes } from '../samples/outcomes.js';
import { type Count, flipCount, type Part, type PartFilter, robustCount } from '../samples/parts.js';
import { type Baseline, canFlip, cleanParts, clustersOf, counted, samplesOf } from '../samples/target.js';
import { rateTail } from '../statistics/binomial.js';
import { type Rate, rateOf, shareOf } from '../statistics/index.js';
import { ranked } from '../util/arrays.js';
import type { Case } from './cases.js';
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
  /** Where not all the parts of those samples belong to it. */
  keep?: PartFilter;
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

/** What a case did to one sample. */
interface Change {
  isSelected: boolean;
  /** Selected, and turned away by the gate. */
  isInvalid: boolean;
  /** Invalid, and never put to the model. */
  isUnknown: boolean;
  parts: Part[] | null;
  /** With or without the gate. */
  strictParts: Part[] | null;
}

/** A case by sample, so that any slice of it is quick to count. */
interface IndexedCase extends Pick<JudgedCase, 'id' | 'description' | 'isChallenge'> {
  changes: Map<number, Change>;
}

function indexed({ id, description, isChallenge, outcomes, gatedOut }: JudgedCase, baseline: Baseline): IndexedCase {
  const ungated = new Map(gatedOut?.samples.map((sample, i) => [sample, changedParts(gatedOut, baseline, i)]));
  const changes = outcomes.samples.map((sample, i): [number, Change] => {
    const isSelected = outcomes.fidelities[i] !== null;
    const isInvalid = isSelected && outcomes.predictions[i] === null;
    const parts = changedParts(outcomes, baseline, i);
    const strictParts = parts ?? ungated.get(sample) ?? null;
    return [sample, { isSelected, isInvalid, isUnknown: isInvalid && !strictParts, parts, strictParts }];
  });
  return { id, description, isChallenge, changes: new Map(changes) };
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
  private readonly cases: IndexedCase[];
  private readonly perSample: IndexedCase[];
  private readonly baseline: Baseline;
  private readonly heldOut: number;

  constructor({ baseline, cases, perSample }: Evidence) {
    this.baseline = baseline;
    this.cases = cases.map((each) => indexed(each, baseline));
    this.perSample = perSample ? [indexed(perSample, baseline)] : [];
    this.heldOut = baseline.heldOut.filter(Boolean).length;
  }

  findings(slice: string | null, { samples, keep, limits, siblings }: Omit<LimitedSlice, 'name'>): Finding[] {
    const members = samples.filter((sample) => this.baseline.heldOut[sample]);
    return LIMIT_NAMES.flatMap((name) => {
      const limit = limits[name];
      if (limit === undefined) return [];
      // A least accuracy is a highest share of failures.
      const isAccuracy = name !== 'maxFlipRate';
      const { rate, ...decision } = decide(this.rates(name, members, keep), isAccuracy ? 1 - limit : limit, siblings);
      const [measured, strict] = [rate?.flips, rate?.strict].map((each = null) =>
        isAccuracy ? complement(each) : each,
      );
      const validShare = rate?.valid?.value ?? null;
      return { slice, name, limit, ...decision, measured, strict, validShare, deciding: rate?.deciding ?? null };
    });
  }

  private rate(samples: number[], countOf: (clean: Part[], sample: number) => Count): Rate | null {
    const counts = samples.map((sample) => countOf(cleanParts(this.baseline, sample), sample));
    return rateOf(counted(this.baseline, samples, counts));
  }

  /** The share that fails when clean, or under any of these cases. */
  private failing(
    samples: number[],
    cases: IndexedCase[],
    which: 'parts' | 'strictParts',
    keep?: PartFilter,
  ): Rate | null {
    return this.rate(samples, (clean, sample) => {
      const changed = cases.map(({ changes }) => changes.get(sample)?.[which] ?? null);
      const [holding, all] = robustCount(clean, changed, keep);
      return [all - holding, all];
    });
  }

  private rates(name: LimitName, members: number[], keep?: PartFilter): FailureRate[] {
    const { cases, perSample, heldOut } = this;
    if (name === 'maxFlipRate') return [...cases, ...perSample].map((each) => this.flips(each, members, keep));
    if (name === 'minRobustAccuracy')
      return [cases, ...perSample.map((each) => [each])].flatMap((some) => this.failures(some, members, keep));
    return [{ flips: this.failing(members, [], 'parts', keep), valid: { value: 1 }, deciding: null, heldOut }];
  }

  private flips({ id, description, changes }: IndexedCase, members: number[], keep?: PartFilter): FailureRate {
    const changeOf = (sample: number): Change => changes.get(sample) as Change;
    const eligible = members.filter((sample) => changes.has(sample) && canFlip(this.baseline, sample));
    // A recipe that selects other samples leaves these as they were.
    const changed = eligible.filter((sample) => changeOf(sample).isSelected);
    const isValid = changed.map((sample) => !changeOf(sample).isInvalid);
    return {
      flips: this.rate(eligible, (clean, sample) => flipCount(clean, changeOf(sample).parts, keep)),
      valid: shareOf(isValid, clustersOf(this.baseline, changed)) ?? { value: 1 },
      strict: this.rate(
        eligible.filter((sample) => !changeOf(sample).isUnknown),
        (clean, sample) => flipCount(clean, changeOf(sample).strictParts, keep),
      ),
      deciding: { id, description },
      heldOut: changes.size,
    };
  }

  private failures(cases: IndexedCase[], members: number[], keep?: PartFilter): FailureRate[] {
    if (cases.length === 0) return [];
    const samples = members.filter((sample) => cases[0].changes.has(sample));
    const challenges = cases.filter(({ isChallenge }) => isChallenge);
    const [leastValid] = ranked(
      cases.map((each) => this.flips(each, members, keep)),
      ({ valid }) => -(valid?.value ?? 0),
    );
    return [
      {
        flips: this.failing(samples, challenges, 'parts', keep),
        strict: this.failing(samples, cases, 'strictParts', keep),
        valid: leastValid.valid,
        deciding: null,
        heldOut: cases[0].changes.size,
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
    ...checker.findings(null, { samples: samplesOf(evidence.baseline, 'held-out', 0), limits: required, siblings: 1 }),
    ...slices.flatMap((slice) => checker.findings(slice.name, slice)),
  ];
}
