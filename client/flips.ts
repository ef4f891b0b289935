import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { withLimits } from '../core/recipes/conditions.js';
import { fitsOperators } from '../core/recipes/recipe.js';
import { predictionName } from '../core/samples/scores.js';
import type { Flip } from '../core/search/per-sample/quarry.js';
import { UserError } from '../core/util/errors.js';
import { Random } from '../core/util/random.js';
import type { Engine } from '../engine/engine.js';
import { changeAgain } from '../engine/jobs/per-sample.js';
import { isAsScored, otherOperators } from '../engine/reproduce.js';
import { showChange } from '../engine/show-change.js';
import type { ReportContent } from '../report/content.js';
import type { RunRecord } from '../report/record.js';
import { intoNewFolder } from '../system/output-files.js';

export interface ExportedFlips {
  folder: string;
  flips: number;
}

interface Found extends Flip {
  target: number;
  sample: number;
  queries: number;
}

const FLIPS_FILE = 'flips.jsonl';
const EXAMPLES = 8;

function flipsIn({ hunt }: RunRecord): Found[] {
  return (hunt?.hunted ?? []).flatMap((hunted, target) =>
    hunted.flatMap(({ flip, ...rest }) => (flip ? [{ ...flip, ...rest, target }] : [])),
  );
}

/** Makes a flip again, exactly as it was scored. */
async function remakeFlip(
  engine: Engine<'datasets' | 'baselines'>,
  record: RunRecord,
  { target: place, sample, way, fidelity }: Found,
) {
  const { target, labels, donorsOf } = await engine.baselines.open(record.originalHashes[place]);
  const source = await engine.datasets.open(target);
  if ('recipe' in way && !fitsOperators(way.recipe, withLimits(source.operators.specs))) throw otherOperators();
  const [input] = source.inputs([sample], record.run.request.config.seed, donorsOf);
  const changed = await changeAgain(source.operators, input, way);
  if (!changed || !isAsScored(changed.fidelity, fidelity)) throw otherOperators();
  const { description } = changed;
  return { target, source, label: labels[sample], original: input.sample, changed: changed.sample, description };
}

/** A fair draw of a run's flips, or the reason why they cannot be shown. */
export async function flipExamples(
  engine: Engine<'resources' | 'models' | 'datasets' | 'baselines'>,
  record: RunRecord,
): Promise<ReportContent['flips']> {
  const examples: Exclude<ReportContent['flips'], string> = [];
  const drawn = new Random(record.run.request.config.seed, 'flips').shuffled(flipsIn(record)).slice(0, EXAMPLES);
  try {
    for (const found of drawn) {
      const { target, label, original, changed, description } = await remakeFlip(engine, record, found);
      examples.push({
        ...(await showChange(engine, target, original, changed)),
        description,
        label: target.classNames[label],
        prediction: predictionName(target.classNames, found.prediction),
        flipped: true,
        fidelity: found.fidelity,
        target: record.originals.length > 1 ? target.name : null,
      });
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error.message;
  }
  return examples;
}

async function writeFlip(
  folder: string,
  engine: Engine<'datasets' | 'baselines'>,
  record: RunRecord,
  found: Found,
): Promise<void> {
  const { target, source, label, original, changed, description } = await remakeFlip(engine, record, found);
  const { format } = source.domain;
  const position = source.dataset.index.positions[found.sample];
  const saved = async (sample: unknown, subfolder: string): Promise<unknown> => {
    if (format.kind === 'records') {
      const { columns, shared } = format.toRecord(sample, target.view);
      return shared ? { columns, shared } : columns;
    }
    const file = `${subfolder}/${found.target}-${position}.${format.extension}`;
    await mkdir(dirname(join(folder, file)), { recursive: true });
    await writeFile(join(folder, file), await format.render(sample));
    return file;
  };
  const line = {
    format_version: 1,
    model: target.name,
    source_index: position,
    ...(target.unlabelled && { unlabelled: true }),
    label,
    label_name: target.classNames[label],
    prediction: found.prediction,
    prediction_name: predictionName(target.classNames, found.prediction),
    fidelity: found.fidelity,
    queries: found.queries,
    description,
    original: await saved(original, 'originals'),
    changed: await saved(changed, 'changed'),
    ...found.way,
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
  if (!record.hunt)
    throw new UserError(`The run ${id} is ${status}, and its hunt is not done. "aeb status" tells more.`);
  const flips = flipsIn(record).sort((a, b) => a.target - b.target || a.sample - b.sample);
  await intoNewFolder(resolve(out), async (folder) => {
    await writeFile(join(folder, FLIPS_FILE), '');
    for (const found of flips) await writeFlip(folder, engine, record, found);
  });
  return { folder: resolve(out), flips: flips.length };
}
