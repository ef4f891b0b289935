import type { RunConfig } from '../../core/config/schema.js';
import { isMeasured, LEAST_FIDELITY } from '../../core/recipes/gate.js';
import { figuresOf, joinOutcomes, type Outcomes } from '../../core/samples/outcomes.js';
import { type Baseline, type CleanResults, type Hash, heldOutOf, type Target } from '../../core/samples/target.js';
import { range, ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { deriveSeed, Random } from '../../core/util/random.js';
import { domainNamed } from '../../domains/index.js';
import type { Engine } from '../../engine/engine.js';
import { measure } from '../../engine/jobs/measure.js';
import { cleanPass } from '../../engine/jobs/scoring.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { checkAccuracy } from '../../engine/prepare/clean-checks.js';
import { openModel } from '../../engine/prepare/opened-model.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { withTemporaryEngine } from '../../engine/temporary.js';
import type { Example } from '../../report/content.js';
import { examplesOf, recipeChanges } from '../../report/examples.js';
import { throttled } from '../../system/throttle.js';
import { commonestConfusions } from '../../tasks/classes.js';
import { taskOf } from '../../tasks/index.js';
import { cleanTruths, joinJudged } from '../../tasks/judge.js';
import { changedMetrics } from '../../tasks/metrics.js';
import { draw, drawingPath, hasPictures } from './draw.js';
import type { Strip } from './drawing.js';
import { type PreviewOptions, previewRequest, withPreviewConfig } from './options.js';
import { readSteps } from './parse-steps.js';
import { type TriedRecipe, triedLines } from './tried-recipe.js';

export interface TryOptions extends PreviewOptions {
  /** Each as in `rotate:angle=5`, in the order in which they apply. */
  steps: string[];
  /** The most samples to score. Default: 10,000. */
  samples?: number;
  /** Takes the lines of progress. */
  log?: (line: string) => void;
}

const MOST_SAMPLES = 10_000;
const EXAMPLES = 12;
const PROGRESS_MS = 3000;

type Progress = (line: string) => void;

async function inSlices<T>(
  samples: number[],
  target: Target,
  progress: Progress,
  work: (slice: number[]) => Promise<T>,
): Promise<T[]> {
  const parts: T[] = [];
  let done = 0;
  for (const slice of slicesOf(samples, target)) {
    parts.push(await work(slice));
    done += slice.length;
    progress(`${count(done)} of ${count(samples.length)}`);
  }
  return parts;
}

/** A run's clean pass on a fair draw of `most` samples. The others have no answer, and are never looked at. */
async function cleanDraw(
  engine: Engine<'store' | 'models' | 'datasets'>,
  target: Target,
  { data }: RunConfig,
  most: number,
  progress: Progress,
): Promise<{ hash: Hash; samples: number[]; drawn: CleanResults }> {
  const { index } = (await engine.datasets.open(target)).dataset;
  const { keys, clusters } = index;
  const samples = ranked(range(keys.length), (sample) => deriveSeed('try', keys[sample], sample))
    .slice(0, most)
    .sort((a, b) => a - b);
  const parts = await inSlices(samples, target, progress, (slice) => cleanPass(engine, { target, samples: slice }));
  const judged = joinJudged(parts);
  const { predictions, passed = [] } = judged;
  const labels = cleanTruths(
    target,
    samples.map((sample) => index.labels[sample]),
    predictions,
  );
  const drawn = { target, labels, ...judged };
  const places = new Map(samples.map((sample, place) => [sample, place]));
  const forAll = <T>(values: T[], otherwise: T): T[] =>
    keys.map((_, sample) => values[places.get(sample) ?? -1] ?? otherwise);
  const baseline: Baseline = {
    target,
    keys,
    clusters,
    heldOut: heldOutOf(index, data.splitSeed),
    labels: forAll(labels, null),
    predictions: forAll(predictions, null),
    passed: forAll(passed, false),
    parts: judged.parts && forAll(judged.parts, []),
    margins: forAll(
      parts.flatMap((part) => part.margins),
      0,
    ),
  };
  return { hash: await engine.store.putJson(baseline), samples, drawn };
}

function stripOf({ clean, changed, label, prediction, flipped, hasParts }: Example): Strip {
  const caption = hasParts ? prediction : `${flipped ? 'flips to' : 'still'}: ${prediction}`;
  const after = { shown: changed, caption, isFlip: flipped };
  return { cells: [{ shown: clean, caption: `clean: ${label}` }, after] };
}

/** Scores one recipe on a model's data, with no service running. A mistake throws a `UserError`. */
export function tryRecipe(options: TryOptions): Promise<TriedRecipe> {
  return withPreviewConfig(options, (config) =>
    tryOn({ ...config, harden: undefined, evaluation: undefined }, options),
  );
}

async function tryOn(config: RunConfig, options: TryOptions): Promise<TriedRecipe> {
  const { samples: most = MOST_SAMPLES, log = () => {} } = options;
  if (!(Number.isInteger(most) && most >= 1)) throw new UserError(`--samples is ${most}. Give a whole number from 1.`);
  const domain = domainNamed(config.domain);
  const usualName = hasPictures(config.domain) ? 'try.png' : 'try.html';
  const path = options.out === undefined ? null : await drawingPath(options.out, usualName, config.domain);
  const ended = new AbortController();
  const progress = throttled(log, PROGRESS_MS, ended.signal);

  return withTemporaryEngine(options.operatorModule, async (engine) => {
    const request = await previewRequest(engine, config, log);
    // A mistake in the steps should show before all the data is read.
    const { base, views } = await openModel(engine, request, 0);
    readSteps(options.steps, await engine.datasets.operators({ ...base, view: views[0] }));
    const { prepared, notes } = await prepare(engine, request, progress);
    const [target] = prepared.targets;
    const operators = await engine.datasets.operators(target);
    const recipe = { steps: readSteps(options.steps, operators) };

    const { hash, samples, drawn } = await cleanDraw(engine, target, config, most, (done) =>
      progress(`scoring clean samples (${done})`),
    );
    const baseline = await engine.baselines.open(hash);
    const warning = checkAccuracy(drawn, { minAccuracy: config.data.minAccuracy });
    const { seed, search } = config;
    const minFidelity = search.gate === 'every' ? search.minFidelity : null;
    const measurement = {
      baselines: [hash],
      recipe,
      seed,
      minFidelity: minFidelity ?? LEAST_FIDELITY,
      includeWrong: true,
    };
    const outcomes: Outcomes = joinOutcomes(
      await inSlices(
        samples,
        target,
        (done) => progress(`scoring changed samples (${done})`),
        async (slice) => (await measure(engine, { ...measurement, samples: slice })).outcomes[0],
      ),
    );
    const { flips, valid, cleanAccuracy, accuracyUnderChange } = figuresOf(outcomes, baseline);
    if (!flips)
      throw new UserError(`${target.name} gets none of these samples right, so nothing can flip. Pass more samples.`);

    const unlabelled = target.unlabelled ?? false;
    const clean = unlabelled ? null : cleanAccuracy;
    const untouched = outcomes.untouched
      ? [`The steps leave ${count(outcomes.untouched)} of the samples as they are.`]
      : [];
    const tried: TriedRecipe = {
      model: {
        name: target.name,
        sha256: target.model.files[target.model.main],
        preprocessing: domain.preprocess.describe(target.view, target.encoding),
      },
      recipe,
      description: operators.describe(recipe.steps),
      samples: samples.length,
      available: baseline.keys.length,
      unlabelled,
      flipRate: flips.value,
      interval: [flips.low, flips.high],
      flips,
      minFidelity,
      validShare: valid?.value ?? 0,
      measured: isMeasured(valid),
      cleanAccuracy: clean?.value ?? null,
      clean,
      accuracyUnderChange: unlabelled ? null : accuracyUnderChange,
      ...commonestConfusions(outcomes, baseline),
      task: taskOf(target).name,
      metrics: changedMetrics(outcomes, baseline),
      warnings: [
        ...notes.flatMap(({ level, text, isAboutSplits }) => (level === 'warning' && !isAboutSplits ? text : [])),
        ...(warning ? [warning] : []),
        ...untouched,
      ],
      drawing: path,
    };
    if (path) {
      const changes = recipeChanges({ recipe, outcomes: [outcomes] }, [baseline], new Random(seed, 'try'));
      const examples = await examplesOf(engine, { baselines: [baseline], seed }, changes.slice(0, EXAMPLES));
      const lines = [...triedLines(tried), 'The examples are a random draw, flips first.'];
      await draw(path, {
        title: tried.description,
        lines,
        strips: examples.map(stripOf),
        isDrawnOn: examples[0]?.hasParts,
      });
    }
    return tried;
  }).finally(() => ended.abort());
}
