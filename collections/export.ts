import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gateOf, isGated } from '../core/recipes/gate.js';
import { specOf } from '../core/recipes/recipe.js';
import type { RunResult } from '../core/result/schema.js';
import type { Baseline } from '../core/samples/target.js';
import { range, sum } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import type { Confirmation } from '../db/kinds.js';
import type { Engine } from '../engine/engine.js';
import type { LoadedBaseline } from '../engine/loaded/baselines.js';
import { type LoadedDataset, slicesOf } from '../engine/loaded/datasets.js';
import { isAsScored } from '../engine/reproduce.js';
import { COLLECTION_FILE } from '../files/inside.js';
import type { RunRecord } from '../report/record.js';
import { hasClasses } from '../tasks/classes.js';
import { taskOf } from '../tasks/index.js';
import { type Exported, exportInto } from './exported.js';
import { saveArtifacts } from './format/artifacts.js';
import { CROISSANT_FILE, croissantOf } from './format/croissant.js';
import { COLLECTION_FORMAT_VERSION, type Collection } from './format/manifest.js';
import { fileWriter } from './format/sample-files.js';
import { recordWriter } from './format/sample-records.js';
import type { OriginalRow, SampleWriter } from './format/samples.js';

/** What makes the samples of one run again, exactly as they were scored. */
interface ExportSource {
  source: LoadedDataset;
  baseline: LoadedBaseline & Baseline<number, number>;
  seed: number;
}

function cleanRow({ source, baseline }: ExportSource, sample: number): Omit<OriginalRow, 'sample'> {
  const { labels, predictions } = baseline;
  return {
    label: labels[sample],
    source_index: source.dataset.index.positions[sample],
    prediction: predictions[sample],
  };
}

async function writeOriginals(
  writer: SampleWriter,
  from: ExportSource,
  samples: number[],
): Promise<Collection['originals']> {
  const { target, keys, clusters } = from.baseline;
  const files: (string | undefined)[] = [];
  for (const slice of slicesOf(samples, target)) {
    const rows = from.source.read(slice).map((sample, i) => ({ ...cleanRow(from, slice[i]), sample }));
    files.push(...(await writer.originals(rows)));
  }
  // A cluster's key is the hash of its name, such as a patient's, which could be guessed from it.
  const numbers = new Map(clusters?.map((key, sample) => [key, sample]));
  return samples.map((sample, i) => {
    const { source_index: sourceIndex, ...row } = cleanRow(from, sample);
    return {
      file: files[i],
      sourceIndex,
      key: keys[sample],
      ...row,
      cluster: clusters && numbers.get(clusters[sample]),
    };
  });
}

/** Writes each valid change, flipped or not, and returns how many there are. */
async function writeChanges(writer: SampleWriter, from: ExportSource, confirmation: Confirmation): Promise<number> {
  const { source, baseline, seed } = from;
  const { id, recipe } = confirmation.challenge;
  const [outcomes] = confirmation.outcomes;
  const valid = range(outcomes.samples.length).filter((i) => outcomes.predictions[i] !== null);
  const ungated = recipe.steps.filter((step) => specOf(step, source.operators.specs).ungated);
  for (const slice of slicesOf(valid, baseline.target)) {
    const samples = slice.map((i) => outcomes.samples[i]);
    const inputs = source.inputs(samples, seed, baseline.donorsOf);
    const changed = await source.operators.change(inputs, recipe.steps);
    if (changed.some(({ fidelity }, i) => !isAsScored(fidelity, outcomes.fidelities[slice[i]] as number))) {
      throw new UserError(
        `The operators of challenge ${id} no longer give the samples that were scored. Export with the aeb version and AEB_OPERATORS of the run.`,
      );
    }
    const rows = changed.map(({ sample, fidelity }, i) => {
      const clean = cleanRow(from, samples[i]);
      const prediction = outcomes.predictions[slice[i]] as number;
      return { ...clean, sample, challenge: id, fidelity, clean_prediction: clean.prediction, prediction };
    });
    await writer.changed(rows, ungated.length > 0 ? () => source.operators.apply(inputs, ungated) : null);
  }
  return valid.length;
}

async function writeCollection(
  folder: string,
  engine: Engine<'store' | 'resources' | 'datasets' | 'baselines'>,
  record: RunRecord,
  result: RunResult,
): Promise<Omit<Exported, 'folder'>> {
  const [{ start, search }] = record.rounds;
  const baseline = await engine.baselines.open(start.baseline);
  const { target } = baseline;
  if (!hasClasses(baseline))
    throw new UserError(`A collection holds one class for each sample, and ${taskOf(target).name} has none.`);
  const source = await engine.datasets.open(target);
  const { config } = record.run.request;
  const { seed } = config;
  const gate = gateOf(config);
  const { format } = source.domain.show;
  const view = (await source.domain.show.exportedView?.(target.view, engine.resources)) ?? target.view;
  const writer = format.kind === 'files' ? fileWriter(folder, format) : recordWriter(folder, format, view);
  const from = { source, baseline, seed };
  const heldOut = search.collection[0].outcomes[0].samples.toSorted((a, b) => a - b);
  const originals = await writeOriginals(writer, from, heldOut);
  const challenges: Collection['challenges'] = [];
  for (const confirmation of search.collection) {
    const { id, recipe, description, family, targets } = confirmation.challenge;
    challenges.push({
      id,
      recipe,
      description,
      family,
      minFidelity: isGated(recipe.steps, gate) ? gate.minFidelity : null,
      flipRate: targets[0].flips?.value ?? 0,
      validShare: targets[0].valid?.value ?? 0,
      coverage: targets[0].coverage?.value ?? 0,
      changed: await writeChanges(writer, from, confirmation),
    });
  }

  const collection: Collection = {
    formatVersion: COLLECTION_FORMAT_VERSION,
    name: result.name,
    domain: target.domain,
    task: target.task,
    runId: result.runId,
    digest: result.digest,
    seed,
    minFidelity: gate.minFidelity,
    conditions: config.conditions ?? 'all',
    unlabelled: target.unlabelled ?? false,
    classNames: target.classNames,
    outputOf: target.outputOf,
    model: { name: target.name, sha256: result.models[0].sha256, output: target.output, scores: target.scores },
    preprocessing: { ...result.models[0].preprocessing, view },
    challenges,
    artifacts: await saveArtifacts(folder, engine, { ...target, view }),
    originals,
  };
  const croissant = croissantOf(collection, await writer.finish(), result.startedAt);
  await writeFile(join(folder, COLLECTION_FILE), JSON.stringify(collection, null, 1));
  await writeFile(join(folder, CROISSANT_FILE), JSON.stringify(croissant, null, 2));
  const changed = sum(challenges.map((each) => each.changed));
  return { challenges: challenges.length, changed, originals: originals.length };
}

export function exportCollection(
  out: string,
  engine: Engine<'store' | 'resources' | 'datasets' | 'baselines'>,
  record: RunRecord,
  result: RunResult,
): Promise<Exported> {
  return exportInto(out, result, (folder) => writeCollection(folder, engine, record, result));
}
