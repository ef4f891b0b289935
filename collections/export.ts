import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gateOf, isGated } from '../core/recipes/gate.js';
import { type Recipe, specOf } from '../core/recipes/recipe.js';
import type { RunResult } from '../core/result/schema.js';
import { flipsOf } from '../core/samples/outcomes.js';
import { passCount } from '../core/samples/parts.js';
import { type Baseline, cleanParts } from '../core/samples/target.js';
import { range, sum } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import type { Confirmation } from '../db/kinds.js';
import type { Engine } from '../engine/engine.js';
import type { LoadedBaseline } from '../engine/loaded/baselines.js';
import { type LoadedDataset, slicesOf } from '../engine/loaded/datasets.js';
import { isAsScored } from '../engine/reproduce.js';
import { COLLECTION_FILE } from '../files/inside.js';
import type { Fields } from '../files/json.js';
import type { RunRecord } from '../report/record.js';
import { hasClasses } from '../tasks/classes.js';
import { taskOf } from '../tasks/index.js';
import { movedTruth } from '../tasks/judge.js';
import { type Exported, exportInto } from './exported.js';
import { ORIGINALS, type TruthFiles, truthFilesOf } from './fields/truth-files.js';
import { saveArtifacts } from './format/artifacts.js';
import { CROISSANT_FILE, croissantOf } from './format/croissant.js';
import { COLLECTION_FORMAT_VERSION, type Collection, VERSION_WITH_TRUTHS } from './format/manifest.js';
import { fileWriter } from './format/sample-files.js';
import { recordWriter } from './format/sample-records.js';
import { type Cell, changeColumnsOf, type OriginalRow, type SampleWriter } from './format/samples.js';
import { appendTruth } from './format/truths.js';

/** What makes the samples of one run again, exactly as they were scored, and where they go. */
interface Export {
  folder: string;
  writer: SampleWriter;
  truthFiles?: TruthFiles;
  source: LoadedDataset;
  baseline: LoadedBaseline;
  seed: number;
}

/** Where the truths are numbers, an answer that is none has an empty cell. */
function cellOf(value: unknown, { target, labels }: Baseline): Cell {
  if (typeof labels[0] !== 'number') return taskOf(target).describe(value, target);
  return typeof value === 'number' ? value : null;
}

function cleanRow({ source, baseline }: Export, sample: number): Omit<OriginalRow, 'sample'> {
  const { labels, predictions } = baseline;
  return {
    label: cellOf(labels[sample], baseline),
    source_index: source.dataset.index.positions[sample],
    prediction: cellOf(predictions[sample], baseline),
  };
}

async function writeOriginals(from: Export, samples: number[]): Promise<Collection['originals']> {
  const { folder, source, baseline } = from;
  const { target, keys, clusters, labels, predictions } = baseline;
  const { index } = source.dataset;
  const files: (string | undefined)[] = [];
  for (const slice of slicesOf(samples, target)) {
    const rows = (await source.read(slice)).map((sample, i) => ({ ...cleanRow(from, slice[i]), sample }));
    const saved = await from.writer.originals(rows);
    files.push(...saved);
    for (const [i, at] of hasClasses(baseline) ? [] : slice.entries()) {
      await appendTruth(
        folder,
        index.positions[at],
        target.unlabelled ? { truth: labels[at] } : { label: index.labels[at] },
      );
      await from.truthFiles?.add(ORIGINALS, {
        ...rows[i],
        file: saved[i],
        truth: labels[at],
        prediction: predictions[at],
      });
    }
  }
  // A cluster's key is the hash of its name, such as a patient's, which could be guessed from it.
  const numbers = new Map(clusters?.map((key, sample) => [key, sample]));
  return samples.map((sample, i) => {
    const [passed, judged] = passCount(cleanParts(baseline, sample));
    return {
      file: files[i],
      sourceIndex: index.positions[sample],
      key: keys[sample],
      ...(hasClasses(baseline)
        ? { label: baseline.labels[sample], prediction: baseline.predictions[sample] }
        : { passed, judged }),
      cluster: clusters && numbers.get(clusters[sample]),
    };
  });
}

/** Writes each valid change, flipped or not, and returns how many there are. */
async function writeChanges(from: Export, confirmation: Confirmation): Promise<number> {
  const { source, baseline, seed } = from;
  const { target } = baseline;
  const { id, recipe } = confirmation.challenge;
  const [outcomes] = confirmation.outcomes;
  const { hits, eligible } = flipsOf(outcomes, baseline);
  const valid = range(outcomes.samples.length).filter((i) => outcomes.predictions[i] !== null);
  const ungated = recipe.steps.filter((step) => specOf(step, source.operators.specs).ungated);
  for (const slice of slicesOf(valid, target)) {
    const samples = slice.map((i) => outcomes.samples[i]);
    const inputs = await source.inputs(samples, seed, baseline.donorsOf, recipe.steps);
    const changed = await source.operators.change(inputs, recipe.steps);
    if (changed.some(({ fidelity }, i) => !isAsScored(fidelity, outcomes.fidelities[slice[i]] as number))) {
      throw new UserError(
        `The operators of challenge ${id} no longer give the samples that were scored. Export with the aeb version and AEB_OPERATORS of the run.`,
      );
    }
    const rows = changed.map(({ sample, fidelity }, i) => {
      const clean = cleanRow(from, samples[i]);
      return {
        ...clean,
        sample,
        challenge: id,
        fidelity,
        clean_prediction: clean.prediction,
        prediction: cellOf(outcomes.predictions[slice[i]], baseline),
        flips: hits[slice[i]],
        can_flip: eligible[slice[i]],
      };
    });
    const files = await from.writer.changed(
      rows,
      ungated.length > 0 ? () => source.operators.apply(inputs, ungated) : null,
    );
    for (const [i, row] of rows.entries()) {
      await from.truthFiles?.add(id, {
        ...row,
        file: files[i],
        truth: movedTruth(taskOf(target), baseline.labels[samples[i]], changed[i].geometry),
        prediction: outcomes.predictions[slice[i]],
      });
    }
  }
  return valid.length;
}

/** The operators of a recipe that move or cover what is in a sample. */
async function movingIn({ source, baseline, seed }: Export, { steps }: Recipe, sample: number): Promise<string[]> {
  const inputs = await source.inputs([sample], seed, baseline.donorsOf);
  const moving: string[] = [];
  for (const step of steps) if ((await source.operators.change(inputs, [step]))[0].geometry) moving.push(step.operator);
  return moving;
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
  const task = taskOf(target);
  if (!task.classes && !task.truthSchema) throw new UserError(`A collection cannot hold the truths of ${task.name}.`);
  const source = await engine.datasets.open(target);
  const { config } = record.run.request;
  const { seed } = config;
  const gate = gateOf(config);
  const { format } = source.domain.show;
  const view = (await source.domain.show.exportedView?.(target.view, engine.resources)) ?? target.view;
  const columns = changeColumnsOf(target);
  const writer =
    format.kind === 'files' ? fileWriter(folder, format, columns) : recordWriter(folder, format, view, columns);
  const from = { folder, writer, truthFiles: truthFilesOf(folder, target), source, baseline, seed };
  const heldOut = search.collection[0].outcomes[0].samples.toSorted((a, b) => a - b);
  const originals = await writeOriginals(from, heldOut);
  await from.truthFiles?.finish?.(ORIGINALS);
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
      changed: await writeChanges(from, confirmation),
      moving: task.move && (await movingIn(from, recipe, heldOut[0])),
    });
    await from.truthFiles?.finish?.(id);
  }

  const collection: Collection = {
    formatVersion: task.classes ? COLLECTION_FORMAT_VERSION : VERSION_WITH_TRUTHS,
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
    dataLabels: target.dataLabels,
    settings: target.settings as Fields | undefined,
    model: {
      name: target.name,
      sha256: result.models[0].sha256,
      output: target.output,
      outputs: target.outputs,
      scores: target.scores,
    },
    preprocessing: { ...result.models[0].preprocessing, view },
    challenges,
    artifacts: await saveArtifacts(folder, engine, { ...target, view }),
    originals,
  };
  const croissant = croissantOf(collection, await writer.finish(), result.startedAt, cleanRow(from, heldOut[0]).label);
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
