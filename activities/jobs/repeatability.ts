import { chunks } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { argmax, MAX_NOISE, noiseBetween, type Row, toProbabilities } from '../../core/scores.js';
import type { Target } from '../../core/target.js';
import { domainNamed } from '../../domains/index.js';
import type { Lab } from './lab.js';

type Fed = Pick<Target, 'name' | 'domain' | 'model' | 'output' | 'view' | 'encoding' | 'scores'>;

const BATCHES = 2;

/** Refuses a model that answers the same input in two ways, since its own noise would count as flips. Gives the queries. */
export async function checkRepeatable(lab: Lab, target: Fed, probe: unknown[]): Promise<number> {
  const { name, model, view, encoding, output, scores } = target;
  const domain = domainNamed(target.domain);
  const batches = chunks(probe, domain.budget(view).batch).slice(0, BATCHES);
  const pass = async (): Promise<Float64Array[]> => {
    // A connection may remember its answers, so each pass has one of its own.
    const connection = await domain.connect(await lab.open(model, name), { view, encoding, output }, lab.resources);
    const rows: Row[] = [];
    for (const batch of batches) rows.push(...(await connection.rows(batch)));
    return rows.map((row) => toProbabilities(row, scores));
  };
  const [first, second] = [await pass(), await pass()];
  if (noiseBetween(first, second) <= MAX_NOISE) return 2 * first.length;
  const changed = first.filter((row, i) => argmax(row) !== argmax(second[i])).length;
  throw new UserError(
    `${name} has random outputs: the same ${count(first.length)} clean samples, run twice, gave other scores` +
      `${changed > 0 ? `, and ${count(changed)} of them another class` : ''}. Its own noise would count as flips. ` +
      'Export it in inference mode (model.eval() in PyTorch, training=False in Keras), with no dropout and no random nodes.',
  );
}
