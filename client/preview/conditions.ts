import { isDeepStrictEqual } from 'node:util';
import type { RunConfig } from '../../core/config/schema.js';
import { presetsOf, resolveConditions } from '../../core/recipes/conditions.js';
import { limitsOf, type OperatorSpec, type ParameterSpec, type Step } from '../../core/recipes/operator.js';
import { specOf } from '../../core/recipes/recipe.js';
import type { Shown } from '../../core/samples/shown.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { type Sweep, sweepsOf } from '../../core/verdict/curves.js';
import { DatasetWriter } from '../../db/dataset.js';
import type { ChangeInput, Predictor } from '../../domains/domain.js';
import { domainFor, domainNamed } from '../../domains/index.js';
import type { Engine } from '../../engine/engine.js';
import type { LoadedDataset } from '../../engine/loaded/datasets.js';
import { describeUnreadable, loadRecords } from '../../engine/prepare/ingest.js';
import { openModel } from '../../engine/prepare/opened-model.js';
import { withTemporaryEngine } from '../../engine/temporary.js';
import { draw, drawingPath, isSheet } from './draw.js';
import type { Cell, Strip } from './drawing.js';
import { type ListedConditions, nameOfConditions } from './listed-conditions.js';
import { type PreviewOptions, previewRequest, withPreviewConfig } from './options.js';

/** The model only decides the samples' size and colour, and may be left out. */
export type ConditionsOptions = PreviewOptions;

/** A config needs a model, so one without gets this path, which is never opened. A user's own path is absolute. */
const NO_MODEL = 'none.onnx';
/** Many an operator of text or tables finds nothing to change in a sample, so there are some to choose from. */
const CANDIDATES = 40;
const SAMPLES_SHOWN = 2;

/** A fair draw, for which no other sample is decoded. */
async function someSamples(
  engine: Engine<'store' | 'datasets'>,
  { domain: name, task, data, seed }: RunConfig,
  view: unknown,
): Promise<LoadedDataset> {
  const order = { reader: domainFor({ domain: name, task }).read, paths: data.test, data, view };
  const positions: number[] = [];
  await loadRecords(order, (position) => positions.push(position) < 0).next();
  const wanted = new Set(new Random(seed, 'conditions').shuffled(positions).slice(0, CANDIDATES));
  const writer = new DatasetWriter(engine.store);
  const { index } = writer;
  for await (const record of loadRecords(order, (position) => wanted.has(position))) {
    if ('unreadable' in record) index.unreadable.push({ name: record.name, reason: record.unreadable });
    else await writer.add(record);
  }
  if (index.keys.length === 0) {
    const cause = index.unreadable.length > 0 ? `: ${describeUnreadable(index, 3)}` : '';
    throw new UserError(`${shortList(data.test)} holds no readable sample${cause}. Check the files and their paths.`);
  }
  return engine.datasets.open({ domain: name, view, dataset: await writer.finish() });
}

type Show = (input: ChangeInput<unknown>, step: Step) => Promise<{ clean: Shown; changed: Shown; isChanged: boolean }>;

function captionOf({ parameter }: Sweep, value: number, isChanged: boolean): string {
  if (!parameter) return 'changed';
  return `${parameter.name} ${value}${isChanged || value === parameter.weakest ? '' : ': no valid change'}`;
}

function headingOf({ operator, parameter, points: [{ step }] }: Sweep): string {
  const others = Object.entries(step.parameters).filter(([name]) => name !== parameter?.name);
  const rest = others.length > 0 ? `, with ${others.map((each) => each.join(' ')).join(', ')}` : '';
  return parameter ? `${operator}: ${parameter.name} (${parameter.unit})${rest}` : operator + rest;
}

/** The first samples that the sweep changes at all. */
async function stripsOf(sweep: Sweep, inputs: ChangeInput<unknown>[], show: Show, wanted: number): Promise<Strip[]> {
  const strips: Strip[] = [];
  for (const input of inputs) {
    const shown = await Promise.all(sweep.points.map(({ step }) => show(input, step)));
    const last = shown.findLast(({ isChanged }) => isChanged);
    if (!last) continue;
    const cells = shown.map(
      ({ changed, isChanged }, i): Cell => ({
        shown: changed,
        caption: captionOf(sweep, sweep.points[i].value, isChanged),
      }),
    );
    if (
      strips.push({ heading: headingOf(sweep), cells: [{ shown: last.clean, caption: 'clean' }, ...cells] }) === wanted
    )
      break;
  }
  return strips.length > 0
    ? strips
    : [{ heading: `${headingOf(sweep)}: it changes none of ${inputs.length} samples`, cells: [] }];
}

interface SampleView {
  view: unknown;
  connect(): Promise<Predictor<unknown>>;
}

async function sampleViewOf(engine: Engine<'store' | 'resources' | 'models'>, config: RunConfig): Promise<SampleView> {
  if (config.models[0].path === NO_MODEL) {
    const connect = (): Promise<never> =>
      Promise.reject(new UserError('These samples are shown by a model. Pass it as --model.'));
    const { preprocess } = domainNamed(config.domain);
    if (!preprocess.viewWithoutModel)
      throw new UserError(`The operators of the domain "${config.domain}" depend on the model. Pass it as --model.`);
    const signature = { inputs: [], outputs: [] };
    const standIn = { config: config.models[0], name: 'a model of this data', folder: engine.store.folder, signature };
    return { view: await preprocess.viewWithoutModel(standIn, config, engine.resources), connect };
  }
  const { base, views, encodings } = await openModel(engine, await previewRequest(engine, config), 0);
  const [view, encoding] = [views[0], encodings[0]];
  return { view, connect: () => engine.models.predictor({ ...base, view, encoding }) };
}

async function drawOperators(
  engine: Engine<'store' | 'resources' | 'datasets'>,
  config: RunConfig,
  { view, connect }: SampleView,
  specs: OperatorSpec[],
  path: string,
): Promise<void> {
  const source = await someSamples(engine, config, view);
  const all = range(source.dataset.index.keys.length);
  const inputs = await source.inputs(new Random(config.seed, 'shown').shuffled(all), config.seed, () => all);
  const show: Show = async (input, step) => {
    const [sample] = await source.operators.apply([input], [step]);
    const [clean, changed] = await source.domain.show.beforeAndAfter(
      input.sample,
      sample,
      view,
      engine.resources,
      connect,
    );
    return { clean, changed, isChanged: !isDeepStrictEqual(sample, input.sample) };
  };
  const strips: Strip[] = [];
  for (const sweep of specs.flatMap((spec) => sweepsOf(spec, 2))) {
    strips.push(...(await stripsOf(sweep, inputs, show, isSheet(path) ? 1 : SAMPLES_SHOWN)));
  }
  const lines = [
    'Each operator at its mildest, its middle and its strongest, on your samples. A run also combines them.',
  ];
  await draw(path, { title: `Conditions: ${nameOfConditions(config.conditions ?? 'all')}`, lines, strips });
}

/** Lists the presets and the operators that a config resolves to, and draws those, with no service running. */
export function listConditions(options: ConditionsOptions): Promise<ListedConditions> {
  return withPreviewConfig(options, (config) => listFor(config, options), NO_MODEL);
}

async function listFor(config: RunConfig, options: ConditionsOptions): Promise<ListedConditions> {
  const path = options.out === undefined ? null : await drawingPath(options.out, 'conditions.html', config.domain);
  return withTemporaryEngine(options.operatorModule, async (engine) => {
    const sampleView = await sampleViewOf(engine, config);
    const offered = await engine.datasets.operators({ domain: config.domain, view: sampleView.view });
    const specs = resolveConditions(config, offered);
    if (path) await drawOperators(engine, config, sampleView, specs, path);
    const names = offered.specs.map(({ name }) => name);
    return {
      conditions: config.conditions ?? 'all',
      presets: Object.entries(presetsOf(offered)).map(([name, { summary, operators }]) => ({
        name,
        summary,
        operators: names.filter((operator) => Object.hasOwn(operators, operator)),
      })),
      operators: specs.map((spec) => {
        const widest = specOf({ operator: spec.name, parameters: {} }, offered.specs).parameters;
        return {
          name: spec.name,
          family: spec.family,
          synthetic: spec.synthetic ?? false,
          parameters: spec.parameters.map(({ name, unit, min, max }) => ({
            name,
            unit,
            min,
            max,
            limits: limitsOf(widest.find((each) => each.name === name) as ParameterSpec),
          })),
        };
      }),
      others: names.filter((name) => !specs.some((spec) => spec.name === name)),
      drawing: path,
    };
  });
}
