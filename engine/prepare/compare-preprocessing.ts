import type { ScoreKind } from '../../core/config/schema.js';
import { hasAnswer } from '../../core/samples/scores.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { type Judged, judgeAll } from '../../tasks/judge.js';
import type { Output } from '../../tasks/task.js';
import type { Engine } from '../engine.js';
import type { OpenedModel } from './opened-model.js';

/** What the ways of feeding a model are judged by: accuracy on the labels, or else stability under a small change. */
export interface Criterion {
  /** The samples' truths. */
  labels?: unknown[];
  perturb?: (sample: unknown, seed: number) => unknown;
}

/** A way of feeding the model, with its outputs on the probe so far. */
export interface Candidate {
  view: unknown;
  encoding: unknown;
  samples: unknown[];
  outputs: Output[];
  perturbed: Output[];
  seconds: number;
}

/** The shares of the probe after which the candidates are cut to a third. */
const STAGE_SHARES = [1 / 8, 1 / 2, 1];
const MIN_STAGE_SAMPLES = 16;
const MIN_UNLABELLED_STAGE_SAMPLES = 32;
const CHEAP_STAGE_SAMPLES = 48;
/** Stability is weak evidence, so a more usual convention wins unless it is behind by so many standard errors. */
const UNLABELLED_LEAD = 0.5;

function isAnswer(output: Output): boolean {
  if (ArrayBuffer.isView(output)) return hasAnswer(output);
  return Object.values(output).every(({ data }) => !data.some((value) => Number.isNaN(value)));
}

const firstOf = ({ labels, predictions, passed }: Judged, count: number): Judged => ({
  labels: labels.slice(0, count),
  predictions: predictions.slice(0, count),
  passed: passed.slice(0, count),
});

/** Compares ways of feeding one model on the probe, with as few queries as it takes to tell them apart. */
export class PreprocessingComparison {
  readonly candidates: Candidate[] = [];
  /** Both hold until there are further outputs, which may be read otherwise. */
  private scoreKind?: ScoreKind;
  private readonly judged = new Map<Output[], Judged>();

  constructor(
    private readonly engine: Engine<'models'>,
    private readonly model: OpenedModel,
    private readonly criterion: Criterion,
    private readonly givenScores?: ScoreKind,
  ) {}

  get queries(): number {
    return sum(this.candidates.map(({ outputs, perturbed }) => outputs.length + perturbed.length));
  }

  /** Every output seen that holds an answer. */
  get answers(): Output[] {
    return this.candidates.flatMap(({ outputs }) => outputs.filter(isAnswer));
  }

  /** Judged on every output seen, since ill-fed logits seldom stay between 0 and 1. */
  get scores(): ScoreKind {
    this.scoreKind ??= this.givenScores ?? this.model.task.probing?.scoreKind(this.answers) ?? 'logits';
    return this.scoreKind;
  }

  /** The best of the encodings in this view. It leaves early, with none, once all are behind `bestSoFar`. */
  async best(
    view: unknown,
    encodings: unknown[],
    samples: unknown[],
    bestSoFar?: Candidate,
  ): Promise<Candidate | null> {
    let remaining = encodings.map(
      (encoding): Candidate => ({ view, encoding, samples, outputs: [], perturbed: [], seconds: 0 }),
    );
    this.candidates.push(...remaining);
    for (const size of this.stageSizes(samples.length)) {
      for (const candidate of remaining) await this.extend(candidate, size);
      remaining = remaining.filter(({ outputs }) => outputs.some(isAnswer));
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
    const shared = Math.min(rival.outputs.length, other.outputs.length);
    const [ours, theirs] = [rival, other].map((candidate) => this.scoreOf(candidate, shared));
    const disputed = range(shared).filter((i) => ours.passed[i] !== theirs.passed[i]);
    return ours.points - theirs.points > errors * Math.sqrt(disputed.length);
  }

  /** The largest share of the samples on which another candidate answers otherwise than this one. */
  disagreementWith(candidate: Candidate): number {
    const { task } = this.model;
    const own = this.resultsOf(candidate);
    const truths = own.predictions.map((prediction) => task.asTruth(prediction));
    const shares = this.candidates
      .filter(({ outputs }) => outputs.some(isAnswer))
      .map(({ samples, outputs }) => {
        const { predictions, passed } = this.judge(samples, outputs.slice(0, truths.length), truths);
        return (
          predictions.filter((prediction, i) => !passed[i] && prediction !== own.predictions[i]).length / passed.length
        );
      });
    return Math.max(...shares);
  }

  /** Its results on the clean samples that it has met. */
  resultsOf({ samples, outputs }: Candidate): Judged {
    return this.judgeOnce(samples, outputs, this.criterion.labels);
  }

  /** Without `truths`, each prediction stands for its own. */
  private judge(samples: unknown[], outputs: Output[], truths?: unknown[]): Judged {
    const { task } = this.model;
    const { scores } = this;
    const answers = outputs.map((output, i) => task.decode(output, samples[i], { scores }));
    return judgeAll(task, answers, truths);
  }

  private judgeOnce(samples: unknown[], outputs: Output[], truths?: unknown[]): Judged {
    const judged = this.judged.get(outputs) ?? this.judge(samples, outputs, truths);
    this.judged.set(outputs, judged);
    return judged;
  }

  private scoreOf(candidate: Candidate, count = candidate.outputs.length): { passed: boolean[]; points: number } {
    const { probing } = this.model.task;
    const all = this.resultsOf(candidate);
    const clean = firstOf(all, count);
    const after =
      !this.criterion.labels && firstOf(this.judgeOnce(candidate.samples, candidate.perturbed, all.labels), count);
    const passed = after ? clean.passed.map((each, i) => each && (after.passed[i] ?? false)) : clean.passed;
    const points = after
      ? probing?.stability(clean.predictions, after.predictions)
      : probing?.points(clean.labels, clean.predictions);
    return { passed, points: points ?? passed.filter(Boolean).length };
  }

  private bestFirst(remaining: Candidate[]): Candidate[] {
    const order = ranked(remaining, (candidate) => this.scoreOf(candidate).points);
    if (this.criterion.labels) return order;
    const leader = remaining.find((candidate) => !this.beats(order[0], candidate, UNLABELLED_LEAD)) as Candidate;
    return [leader, ...order.filter((candidate) => candidate !== leader)];
  }

  /** Where the probe allows it, the first cut waits for enough samples to show a wrong label order. */
  private stageSizes(samples: number): number[] {
    const { labels } = this.criterion;
    const forLabelOrder = this.model.task.probing?.minSamples(labels ?? []) ?? 0;
    const least = Math.max(
      labels ? MIN_STAGE_SAMPLES : MIN_UNLABELLED_STAGE_SAMPLES,
      forLabelOrder <= Math.max(CHEAP_STAGE_SAMPLES, samples / 2) ? forLabelOrder : 0,
    );
    return STAGE_SHARES.map((share) => Math.max(least, Math.ceil(share * samples)));
  }

  private async extend(candidate: Candidate, size: number): Promise<void> {
    const samples = candidate.samples.slice(candidate.outputs.length, size);
    this.scoreKind = undefined;
    this.judged.clear();
    const { perturb } = this.criterion;
    const setup = { ...this.model.base, view: candidate.view, encoding: candidate.encoding };
    const started = performance.now();
    candidate.outputs.push(...(await this.engine.models.outputs(setup, samples)));
    candidate.seconds += (performance.now() - started) / 1000;
    if (!perturb) return;
    const perturbed = samples.map((sample, i) => perturb(sample, candidate.perturbed.length + i));
    candidate.perturbed.push(...(await this.engine.models.outputs(setup, perturbed)));
  }
}
