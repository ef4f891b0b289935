import type { RunRequest } from '../../core/run/run.js';
import { classCount } from '../../core/samples/scores.js';
import type { Target } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { Conventions, Domain } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { type LabelInput, type LabelMapping, mapLabels } from '../../domains/labels.js';
import { scoreOutput } from '../../models/onnx/session.js';
import type { Engine } from '../engine.js';
import { describeUnreadable, loadRecords } from './ingest.js';
import { checkOutput } from './score-checks.js';

export type DataLabels = Pick<LabelInput, 'labels' | 'dataClassNames' | 'emptyClasses'>;

/** A model that has loaded and run on a real sample, with the ways of feeding it that remain open. */
export interface OpenedModel extends Conventions<unknown, unknown> {
  domain: Domain;
  base: Pick<Target, 'name' | 'domain' | 'model' | 'output'>;
  classes: number;
  providerProblem?: string;
  mapLabels(data: DataLabels): LabelMapping;
}

const RECORDS_TRIED = 500;

async function firstSample(domain: Domain, { config }: RunRequest, view: unknown): Promise<unknown> {
  const unreadable: { name: string; reason: string }[] = [];
  for await (const record of loadRecords({ domain, paths: config.data.test, data: config.data, view })) {
    if (!('unreadable' in record)) return domain.decode(record.bytes, view);
    if (unreadable.push({ name: record.name, reason: record.unreadable }) === RECORDS_TRIED) break;
  }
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
  const { name, stored: model, classNames } = request.models[place];
  const champion = place === 0 ? request.champion : undefined;
  const domain = domainNamed(config.domain);
  const session = await engine.models.session({ model, name });
  const { signature, provider, folder } = session;
  const output = scoreOutput(signature, name, config.models[place].output);
  checkOutput(session, name, output, config.models[place]);
  const base = { name, domain: config.domain, model, output };
  const conventions = champion
    ? { views: [champion.target.view], encodings: [champion.target.encoding], origin: "the champion's" }
    : await domain.conventions({ config: config.models[place], name, folder, signature }, config, engine.resources);

  const widthIn = async (view: unknown): Promise<number> => {
    const sample = await firstSample(domain, request, view);
    return (await engine.models.outputs({ ...base, view, encoding: conventions.encodings[0] }, [sample]))[0].length;
  };
  // A model may claim a free size and still run at one size only.
  const views: unknown[] = [];
  let [width, refusal]: [number, unknown] = [0, undefined];
  for (const view of conventions.views) {
    try {
      width = await widthIn(view);
      views.push(view);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refusal ??= error;
    }
  }
  if (views.length === 0) throw refusal;
  const { scores } = config.models[place];
  if (scores && scores.startsWith('binary') !== (width === 1)) {
    const fitting = width === 1 ? 'binary-logit or binary-probability' : 'logits or probabilities';
    throw new UserError(
      `"scores" is ${scores}, but ${name} gives ${width === 1 ? 'one score' : `${width} scores`} a sample. Set it to ${fitting}, or leave it out.`,
    );
  }
  const classes = classCount(width);
  return {
    ...conventions,
    views,
    domain,
    base,
    classes,
    providerProblem: provider.problem,
    mapLabels: (data) =>
      mapLabels({ ...data, outputs: classes, modelClassNames: classNames, order: config.data.labelOrder }),
  };
}
