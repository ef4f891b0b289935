import type { RunRequest } from '../../core/run/run.js';
import type { Hash } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { Prepared } from '../../db/kinds.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import type { Engine } from '../engine.js';
import { prepare, prepareFirstPart, versionsOf } from './prepare.js';
import type { Preparation, PreparingEngine } from './read-rest.js';

/** Prepares a run where its files are, so that its workers need only the store. */
export async function prepareForWorkers(
  engine: PreparingEngine,
  request: RunRequest,
  report: ReportProgress,
): Promise<Hash> {
  return engine.store.putJson(await prepare(engine, request, report));
}

async function checkOperators(engine: Engine<'datasets'>, { targets, operators }: Prepared): Promise<void> {
  const { specs } = (await engine.datasets.open(targets[0])).operators;
  const missing = operators.map(({ name }) => name).filter((name) => !specs.some((spec) => spec.name === name));
  if (missing.length === 0) return;
  throw new UserError(
    `The worker lacks operators that the client has: ${shortList(missing)}. Give both the same AEB_OPERATORS.`,
  );
}

/** What the client has prepared, with this worker's versions and provider since it does the work; else begins here. */
export async function prepareOrFetch(
  engine: PreparingEngine,
  request: RunRequest,
  report: ReportProgress,
): Promise<Preparation> {
  if (!request.staged) return prepareFirstPart(engine, request, report);
  report('fetching samples');
  const { prepared, notes } = await engine.store.getJson<Preparation>(request.staged);
  await checkOperators(engine, prepared);
  const model = await engine.models.open(prepared.targets[0]);
  if (model.warning) notes.push({ level: 'warning', text: model.warning });
  return { prepared: { ...prepared, versions: versionsOf(model) }, notes };
}
