import type { RunRequest } from '../../core/run/run.js';
import type { Target } from '../../core/samples/target.js';
import { scoreOutput } from '../../core/samples/tensors.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { Conventions, Domain, Reader } from '../../domains/domain.js';
import { domainFor } from '../../domains/index.js';
import { taskOf } from '../../tasks/index.js';
import type { LabelInput, LabelMapping } from '../../tasks/labels.js';
import { refuseSegmenter } from '../../tasks/segmentation/model-checks.js';
import type { ModelFacts, Output, Task } from '../../tasks/task.js';
import type { Engine } from '../engine.js';
import { describeUnreadable, loadRecords } from './ingest.js';
import { checkFeedable, withLearnedOutputs } from './learn-outputs.js';

export type DataLabels = Pick<LabelInput, 'labels' | 'dataClassNames' | 'dataClassIds' | 'emptyClasses'>;

/** A model that has loaded and run on a real sample, with the ways of feeding it that remain open. */
export interface OpenedModel extends Conventions<unknown, unknown> {
  domain: Domain;
  task: Task;
  facts: ModelFacts;
  base: Pick<Target, 'name' | 'domain' | 'task' | 'model' | 'output' | 'outputs' | 'settings'>;
  /** Its output for the first sample. */
  first?: Output;
  classes: number;
  warning?: string;
  mapLabels(data: DataLabels): LabelMapping;
}

const RECORDS_TRIED = 500;

/** At least one, and at most `most`. */
export async function firstSamples(
  reader: Reader,
  { config }: RunRequest,
  view: unknown,
  most = 1,
): Promise<unknown[]> {
  const samples: unknown[] = [];
  const unreadable: { name: string; reason: string }[] = [];
  for await (const record of loadRecords({ reader, paths: config.data.test, data: config.data, view })) {
    if ('unreadable' in record) unreadable.push({ name: record.name, reason: record.unreadable });
    else samples.push(reader.decode(record.bytes, view));
    if (samples.length === most || unreadable.length === RECORDS_TRIED) break;
  }
  if (samples.length > 0) return samples;
  const cause = unreadable.length > 0 ? `: ${describeUnreadable({ unreadable }, 3)}` : '';
  throw new UserError(
    `${shortList(config.data.test)} holds no readable sample${cause}. Check the files and their paths.`,
  );
}

export async function openModel(
  engine: Engine<'resources' | 'models'>,
  request: RunRequest,
  place: number,
): Promise<OpenedModel> {
  const { config } = request;
  const { name, stored: model } = request.models[place];
  const champion = place === 0 ? request.champion : undefined;
  const domain = domainFor(config);
  const opened = await engine.models.open({ model, name });
  const classNames = request.models[place].classNames ?? opened.classNames;
  checkFeedable(opened, config.domain);
  if (config.harden && place === 0 && !opened.isTrainable) {
    throw new UserError(
      `${name} has no weights that the trainer can read. Pass it as an ONNX file, or leave harden out: ` +
        'after the run, "aeb augment" writes a hardened training set for your own trainer.',
    );
  }
  const given = config.models[place];
  const settings = taskOf(config).settings?.given(given, config.data);
  const task = taskOf({ ...config, settings });
  task.checks?.config?.(config);
  if (task.parts && config.search.mode === 'per-sample') {
    throw new UserError(
      `A search for each sample is not made for ${task.name}, which counts ${task.parts.name}. Leave search.mode out.`,
    );
  }
  const findConventions = async (): Promise<Conventions<unknown, unknown>> =>
    champion
      ? { views: [champion.target.view], encodings: [champion.target.encoding], origin: "the champion's" }
      : domain.preprocess.conventions({ ...opened, config: given, classNames }, config, engine.resources);
  // A graph shows a wrong task before any data is read. Any other model has to be fed first.
  const early = opened.answer && (await findConventions());
  const feeding = { domain: config.domain, view: early?.views[0], encoding: early?.encodings[0] };
  const facts = await withLearnedOutputs(
    engine,
    opened,
    feeding,
    async () => (await firstSamples(domain.read, request, feeding.view))[0],
  );
  if (config.domain === 'image' && task.name !== 'segmentation') refuseSegmenter(facts, given);
  const outputs = task.outputs?.(facts, given);
  const output = outputs?.[0] ?? scoreOutput(facts.signature, name, given.output);
  task.checks?.graph?.(facts, output, given);
  const base = { name, domain: config.domain, task: config.task, model, output, outputs, settings };
  const conventions = early ?? (await findConventions());

  const outputIn = async (view: unknown): Promise<Output> => {
    const [sample] = await firstSamples(domain.read, request, view);
    return (await engine.models.outputs({ ...base, view, encoding: conventions.encodings[0] }, [sample]))[0];
  };
  // A model may claim a free size and still run at one size only.
  const views: unknown[] = [];
  let first: Output | undefined;
  let refusal: unknown;
  for (const view of conventions.views) {
    try {
      first = await outputIn(view);
      views.push(view);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refusal ??= error;
    }
  }
  if (!first) throw refusal;
  task.checks?.firstOutput?.(name, first, given);
  const classes = task.classCount(first);
  return {
    ...conventions,
    views,
    domain,
    task,
    facts,
    base,
    first,
    classes,
    warning: facts.warning,
    mapLabels: (data) =>
      task.mapLabels({
        ...data,
        outputs: classes,
        modelClassNames: classNames,
        order: config.data.labelOrder,
      }),
  };
}
