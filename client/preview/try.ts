import { loadModel } from '../../activities/model-request.js';
import type { RunConfig } from '../../core/config/schema.js';
import { isMeasured, LEAST_FIDELITY } from '../../core/recipes/gate.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { expectedClasses } from '../../core/samples/label-fit.js';
import { figuresOf, joinOutcomes, type Outcomes } from '../../core/samples/outcomes.js';
import { NO_ANSWER } from '../../core/samples/scores.js';
import { type Baseline, type Hash, heldOutOf, type Target } from '../../core/samples/target.js';
import type { Rate } from '../../core/statistics/index.js';
import { range, ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { deriveSeed, Random } from '../../core/util/random.js';
import { domainNamed } from '../../domains/index.js';
import { type ConfigSource, loadConfig } from '../../engine/config-file.js';
import type { Engine } from '../../engine/engine.js';
import { measure } from '../../engine/jobs/measure.js';
import { cleanPass } from '../../engine/jobs/scoring.js';
import type { LoadedBaseline } from '../../engine/loaded/baselines.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { checkAccuracy } from '../../engine/prepare/accuracy-check.js';
import { openModel } from '../../engine/prepare/opened-model.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { withTemporaryEngine } from '../../engine/temporary.js';
import { errorsOf } from '../../report/worst-case.js';
import { throttled } from '../../system/throttle.js';
import { remake, type Scored, shuffledChanges } from '../report/examples.js';
import { triedLines } from './describe.js';
import { draw, drawingPath, type Strip } from './drawing.js';
import { readSteps } from './steps.js';

export interface TryOptions extends Omit<ConfigSource, 'models'> {
  /** Default: the config's first. */
  model?: string;
  /** Each as in `rotate:angle=5`, in the order in which they apply. */
  steps: string[];
  /** The most samples to score. Default: 10,000. */
  samples?: number;
  /** A folder, or a .png or .html file, to draw examples to. Default: nothing is drawn. */
  out?: string;
  /** A module with your own operators. Default: AEB_OPERATORS. */
  operatorModule?: string;
  /** Takes the lines of progress. */
  log?: (line: string) => void;
}

export interface TriedRecipe {
  model: { name: string; sha256: string; preprocessing: string };
  recipe: Recipe;
  description: string;
  /** How many samples were scored, of the `available` ones. */
  samples: number;
  available: number;
  /** True where a flip is a changed prediction. */
  unlabelled: boolean;
  flipRate: number;
  interval: [number, number];
  flips: Rate;
  /** The fidelity gate, or null where none applies. */
  minFidelity: number | null;
  validShare: number;
  /** False where under half of the changes are valid: the flip rate is then a lower bound only. */
  measured: boolean;
  /** These three are null without labels. */
  cleanAccuracy: number | null;
  clean: Rate | null;
  accuracyUnderChange: Rate | null;
  /** Which classes the flips turn into which, the commonest first. */
  errors: { from: string; to: string; count: number }[];
  warnings: string[];
  /** The absolute path of the drawing. */
  drawing: string | null;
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
): Promise<{ hash: Hash; samples: number[] }> {
  const { index } = (await engine.datasets.open(target)).dataset;
  const { keys, clusters } = index;
  const samples = ranked(range(keys.length), (sample) => deriveSeed('try', keys[sample], sample))
    .slice(0, most)
    .sort((a, b) => a - b);
  const [predictions, margins] = [keys.map(() => NO_ANSWER), keys.map(() => 0)];
  await inSlices(samples, target, progress, async (slice) => {
    const scored = await cleanPass(engine, { target, samples: slice });
    for (const [i, sample] of slice.entries())
      [predictions[sample], margins[sample]] = [scored.predictions[i], scored.margins[i]];
  });
  const labels = expectedClasses(target, index.labels, predictions);
  const baseline: Baseline = {
    target,
    keys,
    clusters,
    heldOut: heldOutOf(index, data.splitSeed),
    labels,
    predictions,
    margins,
  };
  return { hash: await engine.store.putJson(baseline), samples };
}

async function exampleStrips(
  engine: Engine<'resources' | 'models' | 'datasets'>,
  baseline: LoadedBaseline,
  recipe: Recipe,
  seed: number,
  changes: Scored[],
): Promise<Strip[]> {
  const strips: Strip[] = [];
  for (const change of ranked(changes, ({ flipped }) => Number(flipped)).slice(0, EXAMPLES)) {
    const { clean, changed, label, prediction, flipped } = await remake(
      engine,
      { baselines: [baseline], recipe, seed },
      change,
    );
    const cells = [
      { shown: clean, caption: `clean: ${label}` },
      { shown: changed, caption: `${flipped ? 'flips to' : 'still'}: ${prediction}`, isFlip: flipped },
    ];
    strips.push({ cells });
  }
  return strips;
}

/** Scores one recipe on a model's data, with no service running. A mistake throws a `UserError`. */
export async function tryRecipe(options: TryOptions): Promise<TriedRecipe> {
  const { model, samples: most = MOST_SAMPLES, log = () => {} } = options;
  if (!(Number.isInteger(most) && most >= 1)) throw new UserError(`--samples is ${most}. Give a whole number from 1.`);
  const given = await loadConfig({ ...options, models: model === undefined ? [] : [model] });
  const domain = domainNamed(given.domain);
  const config: RunConfig = { ...given, models: given.models.slice(0, 1), harden: undefined, evaluation: undefined };
  const usualName = config.domain === 'image' ? 'try.png' : 'try.html';
  const path = options.out === undefined ? null : await drawingPath(options.out, usualName, config.domain);
  const ended = new AbortController();
  const progress = throttled(log, PROGRESS_MS, ended.signal);

  return withTemporaryEngine(options.operatorModule, async (engine) => {
    const request = {
      config,
      models: [await loadModel(engine.store, config.models[0], config, log)],
      inherited: [],
      collected: [],
    };
    // A mistake in the steps should show before all the data is read.
    const { base, views } = await openModel(engine, request, 0);
    readSteps(options.steps, await engine.datasets.operators({ ...base, view: views[0] }));
    const { prepared, notes } = await prepare(engine, request, progress);
    const [target] = prepared.targets;
    const operators = await engine.datasets.operators(target);
    const recipe = { steps: readSteps(options.steps, operators) };

    const { hash, samples } = await cleanDraw(engine, target, config, most, (done) =>
      progress(`scoring clean samples (${done})`),
    );
    const baseline = await engine.baselines.open(hash);
    const own = (list: number[]): number[] => samples.map((sample) => list[sample]);
    const warning = checkAccuracy(target, own(baseline.labels), own(baseline.predictions), config.data.minAccuracy);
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

    const changes = shuffledChanges([outcomes], [baseline], new Random(seed, 'try'));
    const unlabelled = target.unlabelled ?? false;
    const clean = unlabelled ? null : cleanAccuracy;
    const untouched = outcomes.untouched
      ? [`The steps leave ${count(outcomes.untouched)} of the samples as they are.`]
      : [];
    const tried: TriedRecipe = {
      model: {
        name: target.name,
        sha256: target.model.files[target.model.main],
        preprocessing: domain.describeInput(target.view, target.encoding),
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
      errors: errorsOf({ outcomes }, baseline),
      warnings: [
        // The splits play no part here.
        ...notes.filter(({ level, text }) => level === 'warning' && !/\bsplit\b/.test(text)).map(({ text }) => text),
        ...(warning ? [warning] : []),
        ...untouched,
      ],
      drawing: path,
    };
    if (path) {
      const strips = await exampleStrips(engine, baseline, recipe, seed, changes);
      await draw(path, {
        title: tried.description,
        lines: [...triedLines(tried), 'The examples are a random draw, flips first.'],
        strips,
      });
    }
    return tried;
  }).finally(() => ended.abort());
}
