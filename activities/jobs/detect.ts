import { createHash } from 'node:crypto';
import { range, ranked, sum } from '../../core/collections.js';
import type { DataConfig, ScoreKind } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { accuracyInAnyOrder, MIN_SAMPLES_PER_LABEL } from '../../core/label-fit.js';
import { argmax, detectScoreKind, type Row, toProbabilities } from '../../core/scores.js';
import { loadRecords } from './ingest.js';
import type { Lab } from './lab.js';
import type { OpenedModel } from './opened-model.js';

/** Clean search samples in the model's first view, on which the conventions compete. */
export interface Probe {
  samples: unknown[];
  labels: number[];
  positions: number[];
}

export interface Detected {
  view: unknown;
  encoding: unknown;
  scores: ScoreKind;
  /** On the first samples of the probe: all of them, unless the view is a costly one. */
  predictions: number[];
  queries: number;
  secondsPerQuery: number;
}

/** A way of feeding the model, with its outputs on the probe so far. */
interface Entrant {
  view: unknown;
  encoding: unknown;
  rows: Row[];
  seconds: number;
}

/** The shares of the probe after which the field is cut to a third. */
const STAGE_SHARES = [1 / 8, 1 / 2, 1];
const MIN_STAGE_SAMPLES = 16;
const CHEAP_STAGE_SAMPLES = 48;

const givesNumbers = ({ rows }: Entrant): boolean => rows.every((row) => !row.some(Number.isNaN));

/** Ways of feeding one model compete on the probe, with as few queries as it takes to tell them apart. */
class Contest {
  private readonly entered: Entrant[] = [];

  constructor(
    private readonly lab: Lab,
    private readonly model: OpenedModel,
    private readonly labels: number[],
    private readonly givenScores?: ScoreKind,
  ) {}

  get queries(): number {
    return sum(this.entered.map(({ rows }) => rows.length));
  }

  /** Judged on every output seen, since ill-fed logits seldom stay between 0 and 1. */
  get scores(): ScoreKind {
    return this.givenScores ?? detectScoreKind(this.entered.filter(givesNumbers).flatMap(({ rows }) => rows));
  }

  /** The most accurate of the encodings in this view. It leaves early, with none, once all are behind `holder`. */
  async winner(view: unknown, encodings: unknown[], samples: unknown[], holder?: Entrant): Promise<Entrant | null> {
    let field = encodings.map((encoding): Entrant => ({ view, encoding, rows: [], seconds: 0 }));
    this.entered.push(...field);
    for (const size of this.stageSizes(samples.length)) {
      for (const entrant of field) await this.extend(entrant, samples.slice(entrant.rows.length, size));
      field = field.filter(givesNumbers);
      if (field.length === 0) return null;
      const [leader, ...others] = this.bestFirst(field);
      if (holder && this.clearlyBeats(holder, leader)) return null;
      const close = others.filter((other) => !this.clearlyBeats(leader, other));
      const kept = [leader, ...close].slice(0, Math.max(2, Math.ceil(field.length / 3)));
      field = field.filter((entrant) => kept.includes(entrant));
    }
    return this.bestFirst(field)[0];
  }

  /** Whether `rival` is right where `other` is wrong so much more often than the reverse that it is no accident. */
  clearlyBeats(rival: Entrant, other: Entrant): boolean {
    const shared = Math.min(rival.rows.length, other.rows.length);
    const [ours, theirs] = [rival, other].map((entrant) => this.predictionsOf(entrant).slice(0, shared));
    const disputed = range(shared).filter((i) => (ours[i] === this.labels[i]) !== (theirs[i] === this.labels[i]));
    return this.hitsOf(ours) - this.hitsOf(theirs) > Math.sqrt(disputed.length);
  }

  predictionsOf({ rows }: Entrant): number[] {
    // Only a single score needs its kind to be read; the largest of several is the same whatever they are.
    if (rows[0].length > 1) return rows.map(argmax);
    const { scores } = this;
    return rows.map((row) => argmax(toProbabilities(row, scores)));
  }

  /** With labels in the wrong order the right convention scores worst, so it is credited with the order that fits. */
  private hitsOf(predictions: number[]): number {
    return Math.round(accuracyInAnyOrder(this.labels.slice(0, predictions.length), predictions) * predictions.length);
  }

  private bestFirst(field: Entrant[]): Entrant[] {
    return ranked(field, (entrant) => this.hitsOf(this.predictionsOf(entrant)));
  }

  /** Where the probe allows it, the first cut waits for enough samples to show a wrong label order. */
  private stageSizes(samples: number): number[] {
    const forLabelOrder = MIN_SAMPLES_PER_LABEL * new Set(this.labels).size;
    const least = Math.max(
      MIN_STAGE_SAMPLES,
      forLabelOrder <= Math.max(CHEAP_STAGE_SAMPLES, samples / 2) ? forLabelOrder : 0,
    );
    return STAGE_SHARES.map((share) => Math.max(least, Math.ceil(share * samples)));
  }

  private async extend(entrant: Entrant, samples: unknown[]): Promise<void> {
    const started = performance.now();
    entrant.rows.push(...(await this.lab.outputs({ ...this.model.base, ...entrant }, samples)));
    entrant.seconds += (performance.now() - started) / 1000;
  }
}

/** As many of the probe's samples as the view's budget allows, read anew from the user's files. */
async function samplesIn(view: unknown, { domain }: OpenedModel, probe: Probe, data: DataConfig): Promise<unknown[]> {
  const positions = probe.positions.slice(0, domain.budget(view).probeSamples);
  const wanted = new Set(positions);
  const found = new Map<number, unknown>();
  for await (const record of loadRecords({ domain, paths: data.test, data, view }, (at) => wanted.has(at))) {
    if ('bytes' in record) found.set(record.position, domain.decode(record.bytes, view));
  }
  if (found.size < wanted.size) {
    throw new UserError('data.test changed while it was being read. Retry the run once its files are complete.');
  }
  return positions.map((position) => found.get(position));
}

/** The shape of one sample's feeds in this view, and a hash of them all. They are encoded one by one, to save memory. */
async function feedsIn(
  view: unknown,
  lab: Lab,
  { base, encodings }: OpenedModel,
  samples: unknown[],
): Promise<{ shape: string; digest: string }> {
  const connection = await lab.connection({ ...base, view, encoding: encodings[0] });
  const hash = createHash('sha256');
  const shapes = samples.map((sample) => {
    const feeds = Object.values(connection.encode([sample]));
    for (const { data } of feeds) hash.update(Array.isArray(data) ? JSON.stringify(data) : data);
    return String(feeds.map(({ shape }) => shape));
  });
  return { shape: shapes[0], digest: hash.update(String(shapes)).digest('hex') };
}

/** Finds the encoding, and then the view, under which the model is most accurate. */
export async function detectInput(
  lab: Lab,
  model: OpenedModel,
  probe: Probe,
  given: { data: DataConfig; scores?: ScoreKind },
): Promise<Detected> {
  const { base, views, encodings } = model;
  const contest = new Contest(lab, model, probe.labels, given.scores);
  let best = await contest.winner(views[0], encodings, probe.samples);
  if (!best) throw new UserError(`${base.name} gives NaN on clean samples. Check its export and its preprocessing.`);

  const seen = views.length > 1 ? [await feedsIn(views[0], lab, model, probe.samples)] : [];
  for (const view of views.slice(1)) {
    const samples = await samplesIn(view, model, probe, given.data);
    const feeds = await feedsIn(view, lab, model, samples);
    // Samples that already have the input's size come out alike in every view.
    if (seen.some(({ digest }) => digest === feeds.digest)) continue;
    // At a wrong size a model may have been guessing, so a new size reopens the choice of encoding.
    const isNewSize = !seen.some(({ shape }) => shape === feeds.shape);
    seen.push(feeds);
    const rival = await contest.winner(view, isNewSize ? encodings : [best.encoding], samples, best);
    if (rival && contest.clearlyBeats(rival, best)) best = rival;
  }
  return {
    view: best.view,
    encoding: best.encoding,
    scores: contest.scores,
    predictions: contest.predictionsOf(best),
    queries: contest.queries,
    secondsPerQuery: best.seconds / best.rows.length,
  };
}
