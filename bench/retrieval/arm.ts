// One defence from start to end, on one core: train the ranker, then attack it. Run by bench/retrieval.ts.

import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type FeedPlan, framesOf, SCORE_LAG } from '../../activities/round/training/feed.js';
import { runTrainer, type TrainerState } from '../../activities/round/training/trainer-process.js';
import { readSettings } from '../../activities/settings.js';
import { checkedRequest } from '../../client/request.js';
import type { HardenConfig, RunConfig } from '../../core/config/schema.js';
import { stepsPerRound } from '../../core/hardening/arms.js';
import { seedPopulation } from '../../core/hardening/population.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import type { MeasureValues } from '../../core/result/measures.js';
import type { Hash, Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { ArtifactStore } from '../../db/artifacts.js';
import type { Prepared } from '../../db/kinds.js';
import type { Operators } from '../../domains/domain.js';
import type { Ranker } from '../../domains/retrieval/preprocess/ranker.js';
import type { Query } from '../../domains/retrieval/query.js';
import { loadConfig } from '../../engine/config-file.js';
import { createEngine } from '../../engine/engine.js';
import { batchLayout, probeFrame, trainingBatch } from '../../engine/jobs/training-frames.js';
import { storeModel, withCompanionsOf } from '../../engine/model-files.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { findModel } from '../../models/index.js';
import { taskOf } from '../../tasks/index.js';
import { attackQuery } from './attack.js';

export interface ArmOrder {
  config: Record<string, unknown>;
  /** Null leaves the model as it is. `static` trains on clean lists alone. */
  training: { arm: 'static' | 'hardened'; loss: string } | null;
  recipes: Recipe[];
  queries: number | null;
  tries: number;
}

export interface ArmResult {
  order: ArmOrder;
  clean: MeasureValues[];
  attacked: MeasureValues[];
  /** The attacked form of the first few queries, to be read. */
  examples: { clean: Query; attacked: Query }[];
}

const EXAMPLES = 20;
const folder = process.argv[2];
const order: ArmOrder = JSON.parse(await readFile(join(folder, 'order.json'), 'utf8'));
const engine = createEngine(new ArtifactStore(join(folder, '..', 'store')));

async function train(
  config: RunConfig,
  prepared: Prepared,
  { arm, loss }: NonNullable<ArmOrder['training']>,
): Promise<Target> {
  const harden = config.harden as HardenConfig;
  const [target] = prepared.targets;
  const { keys } = (await engine.datasets.open(target)).dataset.index;
  const steps = stepsPerRound(harden, prepared.data.train);
  const { operators } = prepared;
  const space = { operators, maxLength: config.search.maxLength, evolvedShare: harden.evolvedShare, rejected: [] };
  const baseline = await engine.store.putJson({ target, keys, heldOut: keys.map(() => true) });
  const layout = batchLayout(arm, harden, config.domain);
  const feed: FeedPlan = {
    batches: { ...layout, baseline, dataset: prepared.trainDataset as Hash, config, operators, seed: config.seed },
    steps,
    space,
    population: arm === 'hardened' ? seedPopulation(order.recipes, space) : null,
  };
  const work = join(folder, 'training');
  await mkdir(work, { recursive: true });
  const job = {
    ...harden,
    ...{
      formatVersion: 1,
      task: 'train',
      steps,
      seed: config.seed,
      loss,
      keepViews: 1,
      anchor: 0,
      scoreLag: SCORE_LAG,
      teacher: null,
    },
    ...{ model: await engine.store.modelPath(target.model), output: join(work, 'model.onnx'), checkpointFolder: work },
    ...{ device: 'auto', precision: 'auto', threads: 1, outputName: target.output, scores: target.scores },
  };
  const frames = (trainer: TrainerState): AsyncIterable<Uint8Array> =>
    framesOf(feed, trainer, (batch) => trainingBatch(engine, batch));
  const probe = await probeFrame(engine, target);
  const { signal } = new AbortController();
  await runTrainer(
    readSettings(process.env),
    { job, folder: work, probe, frames, onEvent() {}, signal },
    console.error,
  );
  return { ...target, model: withCompanionsOf(target, await storeModel(engine.store, await findModel(job.output))) };
}

const request = await checkedRequest(await loadConfig({ config: order.config }), engine);
const { prepared } = await prepare(engine, request, () => {});
const { config } = request;
const target = order.training ? await train(config, prepared, order.training) : prepared.targets[0];

const source = await engine.datasets.open(target);
const queries = (await source.read(
  range(source.dataset.index.keys.length).slice(0, order.queries ?? undefined),
)) as Query[];
const ranker = (await engine.models.predictor(target)) as Ranker;
const { measures = () => [] } = taskOf(target);
const answers = await engine.models.answers(target, queries);
const clean = measures(answers);
const attacker = {
  ranker,
  operators: source.operators as Operators<Query>,
  start: order.recipes[0],
  tries: order.tries,
  minFidelity: config.search.minFidelity,
  seed: config.seed,
};
const pairs: ArmResult['examples'] = [];
for (const query of queries) pairs.push({ clean: query, attacked: await attackQuery(query, attacker) });
const attacked = measures(
  answers,
  await engine.models.answers(
    target,
    pairs.map((pair) => pair.attacked),
  ),
);
const result: ArmResult = { order, clean, attacked, examples: pairs.slice(0, EXAMPLES) };
await writeFile(join(folder, 'result.json'), JSON.stringify(result));
engine.models.close();
