import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { DataConfig, ScoreKind } from '../../core/config/schema.js';
import type { Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent } from '../../core/util/format.js';
import type { Judged } from '../../tasks/judge.js';
import type { Engine } from '../engine.js';
import { checkAccuracy } from './clean-checks.js';
import { type Candidate, CLEAR_LEAD, type Criterion, PreprocessingComparison } from './compare-preprocessing.js';
import { loadRecords } from './ingest.js';
import type { OpenedModel } from './opened-model.js';
import { checkRepeatable } from './repeatability.js';

/** Clean search samples in the model's first view, on which the conventions compete. */
export interface Probe extends Criterion {
  samples: unknown[];
  /** In `data.test`. Absent where all the views have the same samples. */
  positions?: number[];
}

export interface Detected {
  view: unknown;
  encoding: unknown;
  scores: ScoreKind;
  /** On the first samples of the probe: all of them, unless the view is a costly one. */
  clean: Judged;
  /** The place of the truths, among the probe's `labellings`, that the answers fit best. */
  labelling: number;
  /** A warning, where another encoding may be the right one. */
  doubt: string | null;
  /** How many ways of feeding competed, and the largest share of the predictions that another of them changes. */
  candidates: number;
  disagreement: number;
  queries: number;
  secondsPerQuery: number;
}

/** As many of the probe's samples as the view's budget allows, read anew from the user's files if it stores them otherwise. */
async function samplesIn(
  view: unknown,
  { domain, views }: OpenedModel,
  probe: Probe,
  data: DataConfig,
): Promise<unknown[]> {
  if (!probe.positions) return probe.samples;
  const positions = probe.positions.slice(0, domain.budget(view).probeSamples);
  const { ingestKey } = domain.read;
  if (ingestKey && isDeepStrictEqual(ingestKey(view), ingestKey(views[0])))
    return probe.samples.slice(0, positions.length);
  const wanted = new Set(positions);
  const found = new Map<number, unknown>();
  for await (const record of loadRecords({ reader: domain.read, paths: data.test, data, view }, (at) =>
    wanted.has(at),
  )) {
    if ('bytes' in record) found.set(record.position, domain.read.decode(record.bytes, view));
  }
  if (found.size < wanted.size) {
    throw new UserError('data.test changed while it was being read. Retry the run once its files are complete.');
  }
  return positions.map((position) => found.get(position));
}

/** The shape of one sample's feeds in this view, and a hash of them all. They are encoded one by one, to save memory. */
async function feedsIn(
  view: unknown,
  engine: Engine<'models'>,
  { base, encodings }: OpenedModel,
  samples: unknown[],
): Promise<{ shape: string; digest: string }> {
  const predictor = await engine.models.predictor({ ...base, view, encoding: encodings[0] });
  const hash = createHash('sha256');
  const shapes = samples.map((sample) => {
    const feeds = Object.values(predictor.encode([sample]));
    for (const { data } of feeds) hash.update(Array.isArray(data) ? JSON.stringify(data) : data);
    return String(feeds.map(({ shape }) => shape));
  });
  return { shape: shapes[0], digest: hash.update(String(shapes)).digest('hex') };
}

/** A detector that is fed the wrong channel order still finds most objects, so the mistake would not show by itself. */
async function doubtAbout(
  best: Candidate,
  model: OpenedModel,
  comparison: PreprocessingComparison,
): Promise<string | null> {
  const { task, base, domain, rivals = [] } = model;
  if (!task.probing?.merit) return null;
  const described = ({ view, encoding }: Candidate): string => domain.preprocess.describe(view, encoding);
  const close = comparison.candidates.find(
    (other) =>
      other.encoding !== best.encoding &&
      other.view === best.view &&
      other.outputs.length === best.outputs.length &&
      !comparison.beats(best, other, CLEAR_LEAD),
  );
  const fix = `${domain.preprocess.nearChanceAdvice} on the model`;
  if (close) {
    return `${base.name}: these samples do not show clearly how to feed it. This did nearly as well: ${described(close)}. State ${fix}.`;
  }
  const rival = rivals.length > 0 ? await comparison.best(best.view, rivals, best.samples, best) : null;
  if (rival && comparison.beats(rival, best, CLEAR_LEAD))
    return `${base.name} does clearly better when it is fed otherwise than is stated: ${described(rival)}. Check ${fix}.`;
  const fitted = comparison.candidates.find(
    (other) =>
      other.view !== best.view && other.outputs.length === best.outputs.length && !comparison.beats(best, other),
  );
  if (!fitted) return null;
  return `${base.name}: these samples do not show how a picture is fitted into its input. This did as well: ${described(fitted)}. If you use another way than aeb took, state "letterbox" on the model.`;
}

interface Given {
  data: DataConfig;
  scores?: ScoreKind;
}

async function detectBy(
  comparison: PreprocessingComparison,
  engine: Engine<'resources' | 'models'>,
  model: OpenedModel,
  probe: Probe,
  given: Given,
): Promise<Detected> {
  const { base, views, encodings } = model;
  let best = await comparison.best(views[0], encodings, probe.samples);
  if (!best) throw new UserError(`${base.name} gives NaN on clean samples. Check its export and its preprocessing.`);

  const seen = views.length > 1 ? [await feedsIn(views[0], engine, model, probe.samples)] : [];
  for (const view of views.slice(1)) {
    const samples = await samplesIn(view, model, probe, given.data);
    const feeds = await feedsIn(view, engine, model, samples);
    // Samples that already have the input's size come out alike in every view.
    if (seen.some(({ digest }) => digest === feeds.digest)) continue;
    // At a wrong size a model may have been guessing, so a new size reopens the choice of encoding.
    const isNewSize = !seen.some(({ shape }) => shape === feeds.shape);
    seen.push(feeds);
    const rival = await comparison.best(view, isNewSize ? encodings : [best.encoding], samples, best);
    // Of three other letterboxes that are as good as the usual one, some leads by a standard error one time in three.
    if (rival && comparison.beats(rival, best, model.task.probing?.merit ? CLEAR_LEAD : 1)) best = rival;
  }
  model.task.checks?.outputs?.(model.facts, base.output, comparison.rows, given);
  const doubt = await doubtAbout(best, model, comparison);
  const found = { view: best.view, encoding: best.encoding, scores: comparison.scores };
  const repeats = await checkRepeatable(engine, { ...base, ...found }, best.samples);
  return {
    ...found,
    clean: comparison.resultsOf(best),
    labelling: comparison.labelling,
    doubt,
    candidates: comparison.candidates.length,
    disagreement: comparison.disagreementWith(best),
    queries: comparison.queries + repeats.queries,
    secondsPerQuery: repeats.secondsPerQuery,
  };
}

/** Finds the encoding, and then the view, that suit the model best. It refuses a model whose outputs cannot be used. */
export function detectPreprocessing(
  engine: Engine<'resources' | 'models'>,
  model: OpenedModel,
  probe: Probe,
  given: Given,
): Promise<Detected> {
  const comparison = new PreprocessingComparison(engine, model, probe, given.scores);
  return detectBy(comparison, engine, model, probe, given).finally(() => comparison.close());
}

/** Conventions that differ on no more samples than this are as good as the same. */
const HARMLESS_DISAGREEMENT = 0.01;

/**
 * The warning that a convention was chosen without labels, if there was a choice. It refuses where the choice matters
 * and nothing supports it. `isByStability` is false in a domain that has no small change to judge by.
 */
export function checkGuess(
  model: OpenedModel,
  target: Target,
  detected: Detected,
  isByStability: boolean,
): string | null {
  const { base, domain, task, encodings, classes } = model;
  const { view, encoding, clean, candidates, disagreement } = detected;
  if (candidates === 1 || encodings.length * model.views.length === 1) return null;
  const chosen = domain.preprocess.describe(view, encoding);
  const fix = `State ${domain.preprocess.nearChanceAdvice} on the model.`;
  const isSupported = isByStability && task.probing?.areVaried(clean.predictions, classes);
  if (encodings.length > 1 && disagreement > HARMLESS_DISAGREEMENT && !isSupported) {
    checkAccuracy({ target, ...clean });
    const cause =
      isByStability && task.classes
        ? 'its answers fall into too few of its classes to tell by'
        : 'the ways that fit its inputs give different answers';
    throw new UserError(
      `Without labels, aeb cannot tell how to feed ${base.name}: its files do not say, and ${cause}. ` +
        `The first guess was ${chosen}. ${fix}`,
    );
  }
  const how = isByStability
    ? `It gave the steadiest predictions under a small change${task.classes ? ', which is a good sign only if the samples cover the classes about evenly' : ''}.`
    : 'It is the most usual one.';
  return (
    `${base.name}: with no labels to check it by, the preprocessing is a guess among ${count(candidates)}: ${chosen}. ` +
    `${how} The others change up to ${percent(disagreement)} of the predictions. ${fix}`
  );
}
