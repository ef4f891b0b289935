import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { type Lab, type LoadedBaseline, type Samples, slicesOf } from '../../activities/jobs/lab.js';
import { range } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { specOf } from '../../core/recipe.js';
import type { RunResult } from '../../core/result.js';
import type { Confirmation } from '../../db/steps.js';
import type { RunRecord } from '../../report/record.js';
import { croissantOf } from './croissant.js';
import { COLLECTION_FILE, COLLECTION_FORMAT_VERSION, type Collection, METADATA_FILE } from './manifest.js';

export interface Exported {
  folder: string;
  challenges: number;
  changed: number;
  originals: number;
}

type Row = (string | number | null)[];

const COLUMNS = ['file_name', 'label', 'challenge', 'source_index', 'fidelity', 'clean_prediction', 'prediction'];

/** Makes the samples of one run again, exactly as they were scored, and saves them under `folder`. */
class SampleWriter {
  constructor(
    private readonly folder: string,
    private readonly source: Samples,
    private readonly baseline: LoadedBaseline,
    private readonly seed: number,
  ) {}

  async writeOriginals(samples: number[]): Promise<Collection['originals']> {
    const { baseline, source } = this;
    for (const slice of slicesOf(samples, baseline.target)) await this.save('originals', slice, source.read(slice));
    return samples.map((sample) => ({
      file: this.fileOf('originals', sample),
      sourceIndex: source.dataset.index.positions[sample],
      key: baseline.keys[sample],
      label: baseline.labels[sample],
      prediction: baseline.predictions[sample],
    }));
  }

  /** Returns the challenge's rows of the metadata: one for each valid change, flipped or not. */
  async writeChallenge({ challenge, outcomes: [outcomes] }: Confirmation): Promise<Row[]> {
    const { baseline, source } = this;
    const { id, recipe } = challenge;
    const valid = range(outcomes.samples.length).filter((i) => outcomes.predictions[i] !== null);
    const ungated = recipe.steps.filter((step) => specOf(step, source.operators.specs).ungated);
    for (const slice of slicesOf(valid, baseline.target)) {
      const samples = slice.map((i) => outcomes.samples[i]);
      const inputs = source.inputs(samples, this.seed, baseline.donorsOf);
      const changed = await source.operators.change(inputs, recipe.steps);
      if (changed.some(({ fidelity }, i) => fidelity !== outcomes.fidelities[slice[i]])) {
        throw new UserError(
          `The operators of challenge ${id} no longer give the samples that were scored. Export with the aeb version and AEB_OPERATORS of the run.`,
        );
      }
      await this.save(
        `changed/${id}`,
        samples,
        changed.map(({ sample }) => sample),
      );
      if (ungated.length > 0)
        await this.save(`references/${id}`, samples, await source.operators.apply(inputs, ungated));
    }
    return valid.map((i) => {
      const sample = outcomes.samples[i];
      const [position, fidelity] = [source.dataset.index.positions[sample], outcomes.fidelities[i]];
      return [
        this.fileOf(`changed/${id}`, sample),
        baseline.labels[sample],
        id,
        position,
        fidelity,
        baseline.predictions[sample],
        outcomes.predictions[i],
      ];
    });
  }

  private fileOf(subfolder: string, sample: number): string {
    return `${subfolder}/${this.source.dataset.index.positions[sample]}.${this.source.domain.rendering.extension}`;
  }

  private async save(subfolder: string, samples: number[], contents: unknown[]): Promise<void> {
    await mkdir(join(this.folder, subfolder), { recursive: true });
    const write = async (sample: number, i: number): Promise<void> =>
      writeFile(join(this.folder, this.fileOf(subfolder, sample)), await this.source.domain.render(contents[i]));
    await Promise.all(samples.map(write));
  }
}

async function writeCollection(
  folder: string,
  lab: Lab,
  record: RunRecord,
  result: RunResult,
): Promise<Omit<Exported, 'folder'>> {
  const [{ start, search }] = record.rounds;
  const baseline = await lab.baseline(start.baseline);
  const { target } = baseline;
  const source = await lab.samples(target);
  const { seed, search: settings } = record.run.request.config;
  const writer = new SampleWriter(folder, source, baseline, seed);
  const originals = await writer.writeOriginals(search.collection[0].outcomes[0].samples.toSorted((a, b) => a - b));
  const rows: Row[][] = [];
  for (const confirmation of search.collection) rows.push(await writer.writeChallenge(confirmation));
  const metadata = stringify(rows.flat(), { header: true, columns: COLUMNS });

  const collection: Collection = {
    formatVersion: COLLECTION_FORMAT_VERSION,
    name: result.name,
    domain: target.domain,
    runId: result.runId,
    digest: result.digest,
    seed,
    minFidelity: settings.minFidelity,
    classNames: target.classNames,
    outputOf: target.outputOf,
    model: { name: target.name, sha256: result.models[0].sha256, output: target.output, scores: target.scores },
    preprocessing: result.models[0].preprocessing,
    challenges: search.collection.map(
      (
        {
          challenge: {
            id,
            recipe,
            description,
            family,
            targets: [{ flips, valid, coverage }],
          },
        },
        place,
      ) => ({
        id,
        recipe,
        description,
        family,
        flipRate: flips?.value ?? 0,
        validShare: valid?.value ?? 0,
        coverage: coverage?.value ?? 0,
        changed: rows[place].length,
      }),
    ),
    originals,
  };
  const croissant = croissantOf(collection, { metadata, date: result.startedAt, ...source.domain.rendering });
  await writeFile(join(folder, METADATA_FILE), metadata);
  await writeFile(join(folder, COLLECTION_FILE), JSON.stringify(collection, null, 1));
  await writeFile(join(folder, 'croissant.json'), JSON.stringify(croissant, null, 2));
  return { challenges: rows.length, changed: rows.flat().length, originals: originals.length };
}

/** Writes a run's collection into a new or empty folder, wholly or not at all. */
export async function exportCollection(out: string, lab: Lab, record: RunRecord, result: RunResult): Promise<Exported> {
  const folder = resolve(out);
  if (result.challenges.length === 0) {
    throw new UserError(
      `The run ${result.runId} is ${result.status} and has no confirmed challenge to export. "aeb status" tells more.`,
    );
  }
  const unusable = (error: NodeJS.ErrnoException): never => {
    throw new UserError(`Cannot write the folder ${folder} (${error.code}). Pass another --out.`);
  };
  const present = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : unusable(error),
  );
  if (present.length > 0)
    throw new UserError(`${folder} is not empty. Pass a new folder as --out, or remove this one first.`);
  await mkdir(folder, { recursive: true }).catch(unusable);
  const partial = await mkdtemp(join(folder, '.partial-')).catch(unusable);
  try {
    const counts = await writeCollection(partial, lab, record, result);
    for (const name of await readdir(partial)) await rename(join(partial, name), join(folder, name));
    return { folder, ...counts };
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
