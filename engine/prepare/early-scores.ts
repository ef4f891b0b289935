// A classifier's checks of its scores, run before a run exists so that the command can still turn to another task.
import type { ModelConfig } from '../../core/config/schema.js';
import type { RunRequest } from '../../core/run/run.js';
import { hasAnswer, type Row } from '../../core/samples/scores.js';
import type { Target } from '../../core/samples/target.js';
import { inUnitRange } from '../../tasks/scores.js';
import type { Engine } from '../engine.js';
import { firstSamples, type OpenedModel } from './opened-model.js';

const SAMPLES = 16;

/** Scores between 0 and 1 may be sigmoids, which only several samples show. */
export async function checkEarlyScores(
  engine: Engine<'models'>,
  request: RunRequest,
  model: OpenedModel,
  given: ModelConfig,
): Promise<void> {
  const { task, domain, facts, base, views, encodings } = model;
  const first = model.first as Row;
  const isSettled = given.scores || facts.ownLabel || facts.lastOperators?.get(base.output) === 'Softmax';
  if (!task.classes || !task.checks?.outputs || isSettled || first.length === 1 || !inUnitRange(first)) return;
  const samples = await firstSamples(domain.read, request, views[0], SAMPLES);
  const rows = (await engine.models.outputs({ ...base, view: views[0], encoding: encodings[0] }, samples)) as Row[];
  task.checks.outputs(facts, base.output, rows.filter(hasAnswer), given);
}

/** One score outside 0 to 1 is enough to show that it is no probability. */
export function checkEarlyTarget(
  { task, facts, base, first }: OpenedModel,
  labels: Pick<Target, 'classNames' | 'unlabelled'>,
  given: ModelConfig,
): void {
  const scores = task.classes && task.probing?.scoreKind?.([first as Row]);
  if (scores) task.checks?.target?.(facts, { ...base, ...labels, scores }, given);
}
