import type { ScoreKind } from '../../core/config/schema.js';
import { hasAnswer, type Row } from '../../core/samples/scores.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { usableCores } from '../../system/cores.js';
import { type Judged, judgeAll } from '../../tasks/judge.js';
import type { Output, Task } from '../../tasks/task.js';
import type { Engine } from '../engine.js';
import { slicesOf } from '../loaded/datasets.js';
import type { OpenedModel } from './opened-model.js';

/** What the ways of feeding a model are judged by: accuracy on the labels, or else stability under a small change. */
export interface Criterion {
  /** The samples' truths, in each way that the model may number its classes. */
  labellings?: unknown[][];
  perturb?: (sample: unknown, seed: number) => unknown;
}

/** A row stays as it is until the kind of its scores is known. Tensors are large, and are decoded at once. */
type Kept = Row | { answer: unknown; hasNaN: boolean };

/** A way of feeding the model, with its outputs on the probe so far. */
export interface Candidate {
  view: unknown;
  encoding: unknown;
  samples: unknown[];
  outputs: Kept[];
  perturbed: Kept[];
}

/** The shares of the probe after which the candidates are cut to a third. */
const STAGE_SHARES = [1 / 8, 1 / 2, 1];
const MIN_STAGE_SAMPLES = 16;
const MIN_UNLABELLED_STAGE_SAMPLES = 32;
const CHEAP_STAGE_SAMPLES = 48;
/** Stability is weak evidence, so a more usual convention wins unless it is behind by so many standard errors. */
const UNLABELLED_LEAD = 0.5;
/** A lead of so many standard errors is no luck. */
export const CLEAR_LEAD = 2;
/** A comparison that has computed so long is worth a second copy of the model, on all the cores. */
const ONE_CORE_MS = 1000;

const isRow = (output: Kept | Output): output is Row => ArrayBuffer.isView(output);
const isAnswer = (output: Kept): boolean => (isRow(output) ? hasAnswer(output) : !output.hasNaN);

interface Score {
  /** Of each sample. */
  merits: number[];
  points: number;
}

/** Compares ways of feeding one model on the probe, with as few queries as it takes to tell them apart. */
export class PreprocessingComparison {
  readonly candidates: Candidate[] = [];
  /** These hold until there are further outputs, which may be read otherwise. */
  private scoreKind?: ScoreKind;
  private bestLabelling?: number;
  private readonly began = process.cpuUsage();
  private threads = 1;
  private readonly judged = new Map<Kept[], Judged>();

  constructor(
    private readonly engine: Engine<'models'>,
    private readonly model: OpenedModel,
    private readonly criterion: Criterion,
    private readonly givenScores?: ScoreKind,
  ) {}

  get queries(): number {
    return sum(this.candidates.map(({ outputs, perturbed }) => outputs.length + perturbed.length));
  }

  /** Every row seen that holds an answer. */
  get rows(): Row[] {
    return this.candidates.flatMap(({ outputs }) => outputs.filter(isRow).filter(hasAnswer));
  }

  /** The place of the labelling under which any candidate does best. */
  get labelling(): number {
    const { labellings = [] } = this.criterion;
    if (labellings.length < 2) return 0;
    const fitOf = (truths: unknown[]): number =>
      Math.max(
        ...this.candidates.map(({ samples, outputs }) => sum(this.meritsOf(this.judge(samples, outputs, truths)))),
      );
    this.bestLabelling ??= ranked(range(labellings.length), (place) => fitOf(labellings[place]))[0];
    return this.bestLabelling;
  }

  private get labels(): unknown[] | undefined {
    return this.criterion.labellings?.[this.labelling];
  }

  /** Judged on every output seen, since ill-fed logits seldom stay between 0 and 1. */
  get scores(): ScoreKind {
    this.scoreKind ??= this.givenScores ?? this.model.task.probing?.scoreKind?.(this.rows) ?? 'logits';
    return this.scoreKind;
  }

  /** The best of the encodings in this view. It leaves early, with none, once all are behind `bestSoFar`. */
  async best(
    view: unknown,
    encodings: unknown[],
    samples: unknown[],
    bestSoFar?: Candidate,
  ): Promise<Candidate | null> {
    let remaining = encodings.map((encoding): Candidate => ({ view, encoding, samples, outputs: [], perturbed: [] }));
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
    const variance = sum(range(shared).map((i) => (ours.merits[i] - theirs.merits[i]) ** 2));
    return ours.points - theirs.points > errors * Math.sqrt(variance);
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
    return this.judgeOnce(samples, outputs, this.labels);
  }

  close(): void {
    if (this.threads > 1) this.engine.models.release({ ...this.model.base, threads: this.threads });
  }

  /** Without `truths`, each prediction stands for its own. */
  private judge(samples: unknown[], outputs: Kept[], truths?: unknown[]): Judged {
    const { task } = this.model;
    const { scores } = this;
    const answers = outputs.map((output, i) =>
      isRow(output) ? task.decode(output, samples[i], { scores }) : output.answer,
    );
    return judgeAll(task, answers, truths);
  }

  private judgeOnce(samples: unknown[], outputs: Kept[], truths?: unknown[]): Judged {
    const judged = this.judged.get(outputs) ?? this.judge(samples, outputs, truths);
    this.judged.set(outputs, judged);
    return judged;
  }

  private meritsOf({ labels, predictions, passed }: Judged): number[] {
    const merit = this.model.task.probing?.merit;
    return merit ? predictions.map((prediction, i) => merit(labels[i], prediction)) : passed.map(Number);
  }

  private scoreOf(candidate: Candidate, count = candidate.outputs.length): Score {
    const { probing } = this.model.task;
    const first = <T>(list: T[]): T[] => list.slice(0, count);
    const clean = this.resultsOf(candidate);
    const before = first(this.meritsOf(clean));
    if (this.labels) {
      return {
        merits: before,
        points: probing?.points?.(first(clean.labels), first(clean.predictions)) ?? sum(before),
      };
    }
    const after = this.judgeOnce(candidate.samples, candidate.perturbed, clean.labels);
    const kept = this.meritsOf(after);
    const merits = before.map((merit, i) => Math.min(merit, kept[i] ?? 0));
    return { merits, points: probing?.stability?.(first(clean.predictions), first(after.predictions)) ?? sum(merits) };
  }

  /** The squared error of the class probabilities. It is less noisy than accuracy, and gains nothing from overconfidence. */
  private brierScoreOf({ samples, outputs }: Candidate, classes: NonNullable<Task['classes']>): number {
    const [{ task }, { scores, labels }] = [this.model, this];
    const errors = outputs.filter(isRow).map((row, i) => {
      const chances = classes.probabilities(task.decode(row, samples[i], { scores }));
      return chances.reduce((total, chance, label) => total + (chance - Number(label === labels?.[i])) ** 2, 0);
    });
    return sum(errors);
  }

  /** Whether `leader` gets only a few more samples right, and its probabilities are the worse ones. */
  private leadsByLuck(leader: Candidate, other: Candidate): boolean {
    const { classes } = this.model.task;
    if (!classes || this.beats(leader, other, CLEAR_LEAD)) return false;
    return this.brierScoreOf(other, classes) < this.brierScoreOf(leader, classes);
  }

  /** The candidates come in the order of how usual they are. */
  private bestFirst(remaining: Candidate[]): Candidate[] {
    const order = ranked(remaining, (candidate) => this.scoreOf(candidate).points);
    const [top] = order;
    const isAsGood = (candidate: Candidate): boolean =>
      this.labels ? this.leadsByLuck(top, candidate) : !this.beats(top, candidate, UNLABELLED_LEAD);
    const leader = remaining.find((candidate) => candidate === top || isAsGood(candidate)) as Candidate;
    return [leader, ...order.filter((candidate) => candidate !== leader)];
  }

  /** Where the probe allows it, the first cut waits for enough samples to show a wrong label order. */
  private stageSizes(samples: number): number[] {
    const labels = this.criterion.labellings?.[0];
    const forLabelOrder = this.model.task.probing?.minSamples?.(labels ?? []) ?? 0;
    const least = Math.max(
      labels ? MIN_STAGE_SAMPLES : MIN_UNLABELLED_STAGE_SAMPLES,
      forLabelOrder <= Math.max(CHEAP_STAGE_SAMPLES, samples / 2) ? forLabelOrder : 0,
    );
    return STAGE_SHARES.map((share) => Math.max(least, Math.ceil(share * samples)));
  }

  private async outputsOf({ view, encoding }: Candidate, samples: unknown[]): Promise<Kept[]> {
    const { base, task } = this.model;
    const isOnnx = base.model.kind === undefined;
    // Not the clock's time: on a busy machine, a small model would take cores that are not free.
    if (isOnnx && process.cpuUsage(this.began).user / 1000 > ONE_CORE_MS) this.threads = usableCores();
    const setup = { ...base, view, encoding, threads: this.threads };
    const kept: Kept[] = [];
    for (const slice of base.outputs ? slicesOf(samples, setup) : [samples]) {
      for (const [i, output] of (await this.engine.models.outputs(setup, slice)).entries()) {
        if (isRow(output)) kept.push(output);
        else {
          const hasNaN = Object.values(output.tensors).some(({ data }) => data.includes(Number.NaN as never));
          kept.push({ answer: task.decode(output, slice[i], { scores: 'logits' }), hasNaN });
        }
      }
    }
    return kept;
  }

  private async extend(candidate: Candidate, size: number): Promise<void> {
    const samples = candidate.samples.slice(candidate.outputs.length, size);
    candidate.outputs.push(...(await this.outputsOf(candidate, samples)));
    const { perturb } = this.criterion;
    const perturbed = perturb ? samples.map((sample, i) => perturb(sample, candidate.perturbed.length + i)) : [];
    if (perturb) candidate.perturbed.push(...(await this.outputsOf(candidate, perturbed)));
    this.scoreKind = this.bestLabelling = undefined;
    this.judged.clear();
  }
}
