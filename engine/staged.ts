import type { RunRequest } from '../core/run/run.js';
import type { Hash } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import { shortList } from '../core/util/format.js';
import type { Prepared } from '../db/steps.js';
import type { Lab } from './lab.js';
import { prepare, versionsOf } from './prepare.js';

type Report = (progress: string) => void;
export type Staged = Awaited<ReturnType<typeof prepare>>;

/** Prepares a run where its files are, so that its workers need only the store. */
export async function stage(lab: Lab, request: RunRequest, report: Report): Promise<Hash> {
  return lab.store.putJson(await prepare(lab, request, report));
}

async function checkOperators(lab: Lab, { targets, operators }: Prepared): Promise<void> {
  const { specs } = (await lab.samples(targets[0])).operators;
  const missing = operators.map(({ name }) => name).filter((name) => !specs.some((spec) => spec.name === name));
  if (missing.length === 0) return;
  throw new UserError(
    `The worker lacks operators that the client has: ${shortList(missing)}. Give both the same AEB_OPERATORS.`,
  );
}

/** What the client staged, with this worker's versions and provider since it does the work; else prepares here. */
export async function prepareUnlessStaged(lab: Lab, request: RunRequest, report: Report): Promise<Staged> {
  if (!request.staged) return prepare(lab, request, report);
  report('fetching samples');
  const { prepared, notes } = await lab.store.getJson<Staged>(request.staged);
  await checkOperators(lab, prepared);
  const session = await lab.session(prepared.targets[0]);
  const { provider } = session;
  if (provider.problem) notes.push({ level: 'warning', text: provider.problem });
  return { prepared: { ...prepared, versions: versionsOf(session) }, notes };
}
