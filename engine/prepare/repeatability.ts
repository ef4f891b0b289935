import { argmax, noiseBetween, type Row, toProbabilities } from '../../core/samples/scores.js';
import type { Target } from '../../core/samples/target.js';
import { chunks } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { domainNamed } from '../../domains/index.js';
import type { Engine } from '../engine.js';

type Fed = Pick<Target, 'name' | 'domain' | 'model' | 'output' | 'view' | 'encoding' | 'scores'>;

const BATCHES = 2;
/** Some ten times the rounding error of half precision. */
const MAX_NOISE = 0.003;
/** Another batch size may take other kernels, whose rounding errors add up over the layers. */
const MAX_NOISE_BETWEEN_BATCHES = 0.05;
const FIX = 'Export it in inference mode (model.eval() in PyTorch, training=False in Keras)';

/** Refuses a model that answers the same sample in two ways, since that would count as flips. Gives the queries. */
export async function checkRepeatable(
  engine: Engine<'resources' | 'models'>,
  target: Fed,
  probe: unknown[],
): Promise<number> {
  const { name, model, view, encoding, output, scores } = target;
  const domain = domainNamed(target.domain);
  const { batch } = domain.budget(view);
  const samples = probe.slice(0, BATCHES * batch);
  const pass = async (size: number): Promise<Float64Array[]> => {
    // A connection may remember its answers, so each pass has one of its own.
    const connection = await domain.connect(
      await engine.models.open(model, name),
      { view, encoding, output },
      engine.resources,
    );
    const rows: Row[] = [];
    for (const part of chunks(samples, size)) rows.push(...(await connection.rows(part)));
    return rows.map((row) => toProbabilities(row, scores));
  };
  const [first, second] = [await pass(batch), await pass(batch)];
  if (noiseBetween(first, second) > MAX_NOISE) {
    const changed = first.filter((row, i) => argmax(row) !== argmax(second[i])).length;
    throw new UserError(
      `${name} has random outputs: the same ${count(samples.length)} clean samples, run twice, gave other scores` +
        `${changed > 0 ? `, and ${count(changed)} of them another class` : ''}. Its own noise would count as flips. ` +
        `${FIX}, with no dropout and no random nodes.`,
    );
  }
  if (noiseBetween(first, await pass(1)) > MAX_NOISE_BETWEEN_BATCHES) {
    throw new UserError(
      `The scores of ${name} for a sample depend on the other samples in its batch, which would count as flips. ` +
        `${FIX}, so that it normalises by stored statistics, and with any softmax over the classes.`,
    );
  }
  return 3 * samples.length;
}
