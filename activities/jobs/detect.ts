import { isDeepStrictEqual } from 'node:util';
import { range, ranked, sum } from '../../core/collections.js';
import type { DataConfig, ScoreKind } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { accuracyOf, betterLabelFit } from '../../core/label-fit.js';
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
  /** On the probe. */
  predictions: number[];
  queries: number;
  secondsPerQuery: number;
}

interface Entrant {
  view: unknown;
  encoding: unknown;
  rows: Row[];
}

/** The shares of the probe after which the field is cut to a third. */
const STAGE_SHARES = [1 / 8, 1 / 2, 1];
const MIN_STAGE_SAMPLES = 16;

const givesNumbers = ({ rows }: Entrant): boolean => rows.every((row) => !row.some(Number.isNaN));

function predictionsOf({ rows }: Entrant, scores: ScoreKind): number[] {
  return rows.map((row) => argmax(toProbabilities(row, scores)));
}

/** With labels in the wrong order the right convention scores worst, so it is credited with the order that fits. */
function hitsOf(entrant: Entrant, labels: number[], scores: ScoreKind): number {
  const predictions = predictionsOf(entrant, scores);
  const seen = labels.slice(0, predictions.length);
  return Math.round((betterLabelFit(seen, predictions)?.accuracy ?? accuracyOf(seen, predictions)) * seen.length);
}

/** Whether `rival` is right where `holder` is wrong so much more often than the reverse that it is no accident. */
function clearlyBeats(rival: Entrant, holder: Entrant, labels: number[], scores: ScoreKind): boolean {
  const [ours, theirs] = [predictionsOf(rival, scores), predictionsOf(holder, scores)];
  const disputed = sum(ours.map((prediction, i) => Number((prediction === labels[i]) !== (theirs[i] === labels[i]))));
  return hitsOf(rival, labels, scores) - hitsOf(holder, labels, scores) > Math.sqrt(disputed);
}

/** Finds the encoding, and then the view, under which the model is most accurate. */
export async function detectInput(
  lab: Lab,
  model: OpenedModel,
  probe: Probe,
  given: { data: DataConfig; scores?: ScoreKind },
): Promise<Detected> {
  const { domain, base, views } = model;
  let [queries, seconds] = [0, 0];
  const extend = async (entrant: Entrant, samples: unknown[]): Promise<void> => {
    const started = performance.now();
    const rows = await lab.outputs({ ...base, ...entrant }, samples.slice(entrant.rows.length));
    entrant.rows.push(...rows);
    queries += rows.length;
    seconds += (performance.now() - started) / 1000;
  };

  const all = model.encodings.map((encoding): Entrant => ({ view: views[0], encoding, rows: [] }));
  let [entrants, scores] = [all, given.scores ?? 'logits'];
  for (const share of STAGE_SHARES) {
    const size = Math.max(MIN_STAGE_SAMPLES, Math.ceil(share * probe.samples.length));
    for (const entrant of entrants) await extend(entrant, probe.samples.slice(0, size));
    entrants = entrants.filter(givesNumbers);
    if (entrants.length === 0) {
      throw new UserError(`${base.name} gives NaN on clean samples. Check its export and its preprocessing.`);
    }
    const kind = given.scores ?? detectScoreKind(all.filter(givesNumbers).flatMap(({ rows }) => rows));
    scores = kind;
    const [leader, ...others] = ranked(entrants, (entrant) => hitsOf(entrant, probe.labels, kind));
    const close = others.filter((other) => !clearlyBeats(leader, other, probe.labels, kind));
    const kept = [leader, ...close].slice(0, Math.max(2, Math.ceil(entrants.length / 3)));
    entrants = entrants.filter((entrant) => kept.includes(entrant));
  }
  let best = ranked(entrants, (entrant) => hitsOf(entrant, probe.labels, scores))[0];
  const secondsPerQuery = seconds / queries;

  const placeOf = new Map(range(probe.positions.length).map((place) => [probe.positions[place], place]));
  const seen = [probe.samples];
  for (const view of views.slice(1)) {
    const samples = [...probe.samples];
    const order = { domain, paths: given.data.test, data: given.data, view };
    for await (const record of loadRecords(order, (position) => placeOf.has(position))) {
      if ('bytes' in record) samples[placeOf.get(record.position) ?? 0] = domain.decode(record.bytes, view);
    }
    // Samples that already have the input's size come out alike in every view.
    if (seen.some((earlier) => isDeepStrictEqual(earlier, samples))) continue;
    seen.push(samples);
    const rival: Entrant = { view, encoding: best.encoding, rows: [] };
    await extend(rival, samples);
    if (clearlyBeats(rival, best, probe.labels, scores)) best = rival;
  }
  return {
    view: best.view,
    encoding: best.encoding,
    scores,
    predictions: predictionsOf(best, scores),
    queries,
    secondsPerQuery,
  };
}
