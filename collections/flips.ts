import { appendFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UserError } from '../core/util/errors.js';
import type { Engine } from '../engine/engine.js';
import { reproduceChange } from '../engine/reproduce.js';
import { perSampleFlips, type ScoredChange } from '../report/examples.js';
import type { RunRecord } from '../report/record.js';
import { intoNewFolder } from '../system/output-files.js';
import { taskOf } from '../tasks/index.js';
import { writeBelow } from './exported.js';

export interface ExportedFlips {
  folder: string;
  flips: number;
}

const FLIPS_FILE = 'flips.jsonl';

async function writeFlip(
  folder: string,
  engine: Engine<'datasets' | 'baselines'>,
  record: RunRecord,
  found: ScoredChange & { queries: number },
): Promise<void> {
  const baseline = await engine.baselines.open(record.originalHashes[found.target]);
  const { clean, changed, description } = await reproduceChange(
    engine,
    baseline,
    record.run.request.config.seed,
    found,
  );
  const { target } = baseline;
  const label = baseline.labels[found.sample];
  const source = await engine.datasets.open(target);
  const { format } = source.domain.show;
  const position = source.dataset.index.positions[found.sample];
  const saved = async (sample: unknown, subfolder: string): Promise<unknown> => {
    if (format.kind === 'records') {
      const { columns, shared } = format.toRecord(sample, target.view);
      return shared ? { columns, shared } : columns;
    }
    const file = `${subfolder}/${found.target}-${position}.${format.extension}`;
    await writeBelow(folder, file, await format.render(sample));
    return file;
  };
  const line = {
    format_version: 1,
    model: target.name,
    source_index: position,
    ...(target.unlabelled && { unlabelled: true }),
    label,
    label_name: taskOf(target).describe(label, target),
    prediction: found.prediction,
    prediction_name: taskOf(target).describe(found.prediction, target),
    fidelity: found.fidelity,
    queries: found.queries,
    description,
    original: await saved(clean, 'originals'),
    changed: await saved(changed, 'changed'),
    ...found.change,
  };
  await appendFile(join(folder, FLIPS_FILE), `${JSON.stringify(line)}\n`);
}

/** Writes each flip of a per-sample run, with its original and how it was made, into a new or empty folder. */
export async function exportFlips(
  out: string,
  engine: Engine<'datasets' | 'baselines'>,
  record: RunRecord,
): Promise<ExportedFlips> {
  const { id, status, request } = record.run;
  if (request.config.search.mode !== 'per-sample') {
    throw new UserError(
      `The run ${id} has no flips by sample: that takes search.mode: per-sample. "aeb export" saves its challenges.`,
    );
  }
  if (!record.perSample)
    throw new UserError(`The run ${id} is ${status}, and its per-sample search is not done. "aeb status" tells more.`);
  const flips = perSampleFlips(record).sort((a, b) => a.target - b.target || a.sample - b.sample);
  await intoNewFolder(resolve(out), async (folder) => {
    await writeFile(join(folder, FLIPS_FILE), '');
    for (const found of flips) await writeFlip(folder, engine, record, found);
  });
  return { folder: resolve(out), flips: flips.length };
}
