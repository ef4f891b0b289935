import { isDeepStrictEqual } from 'node:util';
import { loadModel } from '../../activities/model-request.js';
import type { RunConfig } from '../../core/config/schema.js';
import { presetsOf, resolveConditions } from '../../core/recipes/conditions.js';
import { limitsOf, type OperatorSpec, type ParameterSpec, type Step } from '../../core/recipes/operator.js';
import { specOf } from '../../core/recipes/recipe.js';
import type { Shown } from '../../core/samples/shown.js';
import { range } from '../../core/util/arrays.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { type Sweep, sweepsOf } from '../../core/verdict/curves.js';
import { DatasetWriter } from '../../db/dataset.js';
import type { ChangeInput, Connection } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { type ConfigSource, loadConfig } from '../../engine/config-file.js';
import type { Engine } from '../../engine/engine.js';
import type { LoadedDataset } from '../../engine/loaded/datasets.js';
import { describeUnreadable, loadRecords } from '../../engine/prepare/ingest.js';
import { openModel } from '../../engine/prepare/opened-model.js';
import { withTemporaryEngine } from '../../engine/temporary.js';
import { defaultView } from './default-view.js';
import { nameOfConditions } from './describe.js';
import { type Cell, draw, drawingPath, isSheet, type Strip } from './drawing.js';

export interface ConditionsOptions extends Omit<ConfigSource, 'models'> {
  /** It decides the samples' size and colour. Default: the config's first, or none. */
  model?: string;
  /** A folder, or an .html or .png file, to draw the operators to. Default: nothing is drawn. */
  out?: string;
  /** A module with your own operators. Default: AEB_OPERATORS. */
  operatorModule?: string;
}

export interface ListedConditions {
  /** As the config states them, or the default. */
  conditions: NonNullable<RunConfig['conditions']>;
  presets: { name: string; summary: string; operators: string[] }[];
  /** What a run would search. `limits` is the widest range that conditions may give a parameter. */
  operators: {
    name: string;
    family: string;
    synthetic: boolean;
    parameters: { name: string; unit: string; min: number; max: number; limits: [number, number] }[];
  }[];
  /** The operators that these conditions leave out. */
  others: string[];
  /** The absolute path of the drawing. */
  drawing: string | null;
}

/** Many an operator of text or tables finds nothing to change in a sample, so there are some to choose from. */
const CANDIDATES = 40;
const SAMPLES_SHOWN = 2;

/** A fair draw, for which no other sample is decoded. */
async function someSamples(
  engine: Engine<'store' | 'datasets'>,
  { domain: name, data, seed }: RunConfig,
  view: unknown,
): Promise<LoadedDataset> {
  const order = { domain: domainNamed(name), paths: data.test, data, view };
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

interface Viewing {
  view: unknown;
  connect(): Promise<Connection<unknown>>;
}

async function viewingOf(
  engine: Engine<'store' | 'resources' | 'models'>,
  config: RunConfig,
  hasModel: boolean,
): Promise<Viewing> {
  if (!hasModel) {
    const connect = (): Promise<never> =>
      Promise.reject(new UserError('These samples are shown by a model. Pass it as --model.'));
    return { view: await defaultView(engine, config, engine.store.folder), connect };
  }
  const request = {
    config,
    models: [await loadModel(engine.store, config.models[0], config)],
    inherited: [],
    collected: [],
  };
  const {
    base,
    views: [view],
    encodings: [encoding],
  } = await openModel(engine, request, 0);
  return { view, connect: () => engine.models.predictor({ ...base, view, encoding }) };
}

async function drawOperators(
  engine: Engine<'store' | 'resources' | 'datasets'>,
  config: RunConfig,
  { view, connect }: Viewing,
  specs: OperatorSpec[],
  path: string,
): Promise<void> {
  const source = await someSamples(engine, config, view);
  const all = range(source.dataset.index.keys.length);
  const inputs = source.inputs(new Random(config.seed, 'shown').shuffled(all), config.seed, () => all);
  const show: Show = async (input, step) => {
    const [sample] = await source.operators.apply([input], [step]);
    const [clean, changed] = await source.domain.show(input.sample, sample, view, engine.resources, connect);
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

/** A config needs a model, so one without gets a path that is never opened. */
async function configOf({ model, ...source }: ConditionsOptions): Promise<{ config: RunConfig; hasModel: boolean }> {
  try {
    return { config: await loadConfig({ ...source, models: model === undefined ? [] : [model] }), hasModel: true };
  } catch (error) {
    if (!/No model is given|models\.0\.path is missing/.test(messageOf(error))) throw error;
    return {
      config: await loadConfig({ ...source, set: [...(source.set ?? []), 'models.0.path=none.onnx'] }),
      hasModel: false,
    };
  }
}

/** Lists the presets and the operators that a config resolves to, and draws those, with no service running. */
export async function listConditions(options: ConditionsOptions): Promise<ListedConditions> {
  const { config, hasModel } = await configOf(options);
  const path = options.out === undefined ? null : await drawingPath(options.out, 'conditions.html', config.domain);
  return withTemporaryEngine(options.operatorModule, async (engine) => {
    const viewing = await viewingOf(engine, config, hasModel);
    const offered = await engine.datasets.operators({ domain: config.domain, view: viewing.view });
    const specs = resolveConditions(config, offered);
    if (path) await drawOperators(engine, config, viewing, specs, path);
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
