import type { ScoreKind } from '../../core/config/schema.js';
import { accuracyInAnyOrder, accuracyOf, MIN_SAMPLES_PER_LABEL } from '../../core/samples/label-fit.js';
import { argmax, detectScoreKind, hasAnswer, type Row, toProbabilities } from '../../core/samples/scores.js';
import { steadiness, steadyOnes } from '../../core/samples/steadiness.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import type { Engine } from '../engine.js';
import type { OpenedModel } from './opened-model.js';

/** What the ways of feeding a model are judged by: accuracy on the labels, or else steadiness under a small change. */
export interface Evidence {
  labels?: number[];
  nudge?: (sample: unknown, seed: number) => unknown;
}

/** A way of feeding the model, with its outputs on the probe so far. */
export interface Candidate {
  view: unknown;
  encoding: unknown;
  rows: Row[];
  nudged: Row[];
  seconds: number;
}

/** The shares of the probe after which the candidates are cut to a third. */
const STAGE_SHARES = [1 / 8, 1 / 2, 1];
const MIN_STAGE_SAMPLES = 16;
const MIN_UNLABELLED_STAGE_SAMPLES = 32;
const CHEAP_STAGE_SAMPLES = 48;
/** Steadiness is weak evidence, so a more usual convention wins unless it is behind by so many standard errors. */
const UNLABELLED_LEAD = 0.5;

/** Compares ways of feeding one model on the probe, with as few queries as it takes to tell them apart. */
export class PreprocessingComparison {
  readonly candidates: Candidate[] = [];

  constructor(
    private readonly engine: Engine<'models'>,
    private readonly model: OpenedModel,
    private readonly evidence: Evidence,
    private readonly givenScores?: ScoreKind,
  ) {}

  get queries(): number {
    return sum(this.candidates.map(({ rows, nudged }) => rows.length + nudged.length));
  }

  /** Every output seen that holds an answer. */
  get answers(): Row[] {
    return this.candidates.flatMap(({ rows }) => rows.filter(hasAnswer));
  }

  /** Judged on every output seen, since ill-fed logits seldom stay between 0 and 1. */
  get scores(): ScoreKind {
    return this.givenScores ?? detectScoreKind(this.answers);
  }

  /** The best of the encodings in this view. It leaves early, with none, once all are behind `bestSoFar`. */
  async best(
    view: unknown,
    encodings: unknown[],
    samples: unknown[],
    bestSoFar?: Candidate,
  ): Promise<Candidate | null> {
    let remaining = encodings.map((encoding): Candidate => ({ view, encoding, rows: [], nudged: [], seconds: 0 }));
    this.candidates.push(...remaining);
    for (const size of this.stageSizes(samples.length)) {
      for (const candidate of remaining) await this.extend(candidate, samples.slice(candidate.rows.length, size));
      remaining = remaining.filter(({ rows }) => rows.some(hasAnswer));
      if (remaining.length === 0) return null;
      const [leader, ...others] = this.bestFirst(remaining);
      if (bestSoFar && this.beats(bestSoFar, leader)) return null;
      const close = others.filter((other) => !this.beats(leader, other));
      const kept = [leader, ...close].slice(0, Math.max(2, Math.ceil(remaining.length / 3)));
      remaining = remaining.filter((candidate) => kept.includes(candidate));
    }
    return this.bestFirst(remaining)[0];
  }

  /** Whether `rival` is ahead of `other` by more than so many standard errors, on the samples that both have met. */
  beats(rival: Candidate, other: Candidate, errors = 1): boolean {
    const shared = Math.min(rival.rows.length, other.rows.length);
    const [ours, theirs] = [rival, other].map((candidate) => this.scoreOf(candidate, shared));
    const disputed = range(shared).filter((i) => ours.passed[i] !== theirs.passed[i]);
    return ours.points - theirs.points > errors * Math.sqrt(disputed.length);
  }

  /** The largest share of the samples on which another candidate answers otherwise than this one. */
  disagreementWith(candidate: Candidate): number {
    const own = this.predictionsOf(candidate.rows);
    const rivals = this.candidates.filter(({ rows }) => rows.some(hasAnswer));
    return Math.max(...rivals.map(({ rows }) => 1 - accuracyOf(this.predictionsOf(rows.slice(0, own.length)), own)));
  }

  predictionsOf(rows: Row[]): number[] {
    // Only a single score needs its kind to be read; the largest of several is the same whatever they are.
    if (rows[0]?.length !== 1) return rows.map(argmax);
    const { scores } = this;
    return rows.map((row) => argmax(toProbabilities(row, scores)));
  }

  private scoreOf({ rows, nudged }: Candidate, samples = rows.length): { passed: boolean[]; points: number } {
    const predictions = this.predictionsOf(rows.slice(0, samples));
    const labels = this.evidence.labels?.slice(0, samples);
    if (labels) {
      // With labels in the wrong order the right convention scores worst, so it is credited with the order that fits.
      const points = Math.round(accuracyInAnyOrder(labels, predictions) * samples);
      return { passed: predictions.map((prediction, i) => prediction === labels[i]), points };
    }
    const after = this.predictionsOf(nudged.slice(0, samples));
    return { passed: steadyOnes(predictions, after), points: steadiness(predictions, after) };
  }

  private bestFirst(remaining: Candidate[]): Candidate[] {
    const order = ranked(remaining, (candidate) => this.scoreOf(candidate).points);
    if (this.evidence.labels) return order;
    const leader = remaining.find((candidate) => !this.beats(order[0], candidate, UNLABELLED_LEAD)) as Candidate;
    return [leader, ...order.filter((candidate) => candidate !== leader)];
  }

  /** Where the probe allows it, the first cut waits for enough samples to show a wrong label order. */
  private stageSizes(samples: number): number[] {
    const { labels } = this.evidence;
    const forLabelOrder = MIN_SAMPLES_PER_LABEL * new Set(labels).size;
    const least = Math.max(
      labels ? MIN_STAGE_SAMPLES : MIN_UNLABELLED_STAGE_SAMPLES,
      forLabelOrder <= Math.max(CHEAP_STAGE_SAMPLES, samples / 2) ? forLabelOrder : 0,
    );
    return STAGE_SHARES.map((share) => Math.max(least, Math.ceil(share * samples)));
  }

  private async extend(candidate: Candidate, samples: unknown[]): Promise<void> {
    const { nudge } = this.evidence;
    const setup = { ...this.model.base, ...candidate };
    const started = performance.now();
    candidate.rows.push(...(await this.engine.models.outputs(setup, samples)));
    candidate.seconds += (performance.now() - started) / 1000;
    if (!nudge) return;
    const nudged = samples.map((sample, i) => nudge(sample, candidate.nudged.length + i));
    candidate.nudged.push(...(await this.engine.models.outputs(setup, nudged)));
  }
}
