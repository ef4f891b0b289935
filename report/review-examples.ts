// A review decides what the run does next, so nothing here may come from held-out samples.
import { gateOf, minFidelityOf } from '../core/recipes/gate.js';
import { isSelected, type Recipe } from '../core/recipes/recipe.js';
import { searchNames } from '../core/run/search-names.js';
import { eligibleSearchSamples } from '../core/samples/target.js';
import type { Database } from '../db/database.js';
import { kinds } from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { measure } from '../engine/jobs/measure.js';
import { checkReproducible } from '../engine/reproduce.js';
import type { Example } from './content.js';
import { type ExampleEngine, exampleOrder, examplesOf, recipeChanges } from './examples.js';
import type { RunRecord } from './record.js';

const SAMPLES_TRIED = 64;
const EXAMPLES_SHOWN = 12;

/** Flips first, and then changes that the model withstood. */
export async function reviewExamples(
  db: Database,
  engine: ExampleEngine,
  { run }: RunRecord,
  round: number,
  { id, recipe }: { id: string; recipe: Recipe },
): Promise<Example[]> {
  const { config } = run.request;
  const { seed } = config;
  const { baselines: hashes } = await new StoredResults(db, run.id).need(kinds.searchPlan(searchNames.round(round)));
  const baselines = await Promise.all(hashes.map((hash) => engine.baselines.open(hash)));
  checkReproducible(recipe, await engine.datasets.open(baselines[0].target));
  const order = exampleOrder(seed, id);
  const samples = eligibleSearchSamples(baselines, order.uint32())
    .filter((sample) => baselines.some((baseline) => isSelected(recipe.select, baseline, sample)))
    .slice(0, SAMPLES_TRIED);
  const minFidelity = minFidelityOf(recipe.steps, gateOf(config));
  const { outcomes } = await measure(engine, {
    baselines: hashes,
    recipe,
    samples,
    seed,
    minFidelity,
    includeWrong: false,
  });
  const changes = recipeChanges({ recipe, outcomes }, baselines, order);
  return examplesOf(engine, { baselines, seed }, changes.slice(0, EXAMPLES_SHOWN));
}
