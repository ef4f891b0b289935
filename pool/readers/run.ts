import { AGENT_DOMAIN } from '../../agents/config.js';
import { readAgentRecord } from '../../agents/report/record.js';
import { isOpen } from '../../core/run/run.js';
import { robustPasses } from '../../core/samples/outcomes.js';
import { type Count, passCount } from '../../core/samples/parts.js';
import { type Baseline, cleanParts, samplesOf } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { getRun } from '../../db/runs.js';
import { readRecord } from '../../report/record.js';
import { hasClasses } from '../../tasks/classes.js';
import { familyTag } from '../results/query.js';
import { addAgentResults } from './agent-run.js';
import { addSample, checkedName, newReadContext, type ReadContext, type ReadOptions } from './context.js';
import type { ReadResults } from './index.js';

const RUNS_SOURCE = 'runs';

/** Files called model.onnx are many, so the weights are part of the name. */
function modelName({ target: { name, model } }: Baseline): string {
  return `${checkedName(name, 'model', 'The run')}@${model.files[model.main].slice(0, 8)}`;
}

/**
 * A run's held-out results: 1 where a model is right on a clean sample, or stays right after a challenge's valid
 * change. In a task with parts it is the share of those. Samples are named by their content, so runs on the same data share them.
 */
async function addModelResults(context: ReadContext, db: Database, store: ArtifactStore, runId: string): Promise<void> {
  const record = await readRecord(db, store, runId);
  if (record.originals.some(({ target }) => target.unlabelled))
    throw new UserError(
      `The run ${runId} had no labels, so it has no right or wrong answers to rank. Add a labelled run.`,
    );
  const { builder } = context;
  const add = (baseline: Baseline, sample: number, suffix: string, tags: string[], [hits, eligible]: Count): void => {
    const label = hasClasses(baseline) ? baseline.labels[sample] : null;
    const labelTags = label === null ? [] : [`label:${baseline.target.classNames[label]}`];
    const place = addSample(context, {
      name: `${baseline.keys[sample].toString(16)}-${label ?? baseline.target.task}${suffix}`,
      tags: [...tags, ...labelTags],
    });
    builder.result(builder.model(modelName(baseline)), place, eligible > 0 ? hits / eligible : 1);
  };

  const scored = new Map(record.models.map(({ baseline }) => [modelName(baseline), baseline]));
  for (const [search, { collection }] of record.searches) {
    const { baselines: hashes } = await new StoredResults(db, runId).need(kinds.searchPlan(search));
    for (const [target, hash] of hashes.entries()) {
      const baseline = await store.getJson<Baseline>(hash);
      scored.set(modelName(baseline), baseline);
      for (const { challenge, outcomes } of collection) {
        const { samples, predictions } = outcomes[target];
        const { eligible, hits } = robustPasses([outcomes[target]], baseline, samples);
        const tags = ['changed', `challenge:${challenge.id}`, familyTag(challenge.family)];
        // The seed decides a change's random draws.
        const suffix = `/${challenge.id}/${record.run.request.config.seed}`;
        for (const [i, sample] of samples.entries()) {
          if (predictions[i] !== null) add(baseline, sample, suffix, tags, [hits[i], eligible[i]]);
        }
      }
    }
  }
  for (const baseline of scored.values()) {
    for (const sample of samplesOf(baseline, 'held-out', 0))
      add(baseline, sample, '', ['clean'], passCount(cleanParts(baseline, sample)));
  }
}

export async function readRunResults(
  db: Database,
  store: ArtifactStore,
  runId: string,
  given: ReadOptions,
): Promise<ReadResults> {
  const { status, request } = await getRun(db, runId);
  if (isOpen(status)) {
    throw new UserError(`The run ${runId} is ${status}. Add it when it has ended; "aeb wait ${runId}" waits for that.`);
  }
  const options = { source: given.source, tags: [`run:${runId}`, ...(given.tags ?? [])] };
  const context = { ...newReadContext(options), path: runId, fallbackSource: RUNS_SOURCE };
  if (request.config.domain === AGENT_DOMAIN) addAgentResults(context, await readAgentRecord(db, runId));
  else await addModelResults(context, db, store, runId);
  const results = context.builder.build();
  if (results.models.length > 0) return { results, warnings: [] };
  throw new UserError(`The run ${runId} ended before it had results. "aeb status ${runId}" tells why.`);
}
