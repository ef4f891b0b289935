import type { Target } from '../../core/samples/target.js';
import { chunks } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { domainNamed } from '../../domains/index.js';
import { taskOf } from '../../tasks/index.js';
import { judgeAll } from '../../tasks/judge.js';
import { noiseBetween } from '../../tasks/scores.js';
import type { Output } from '../../tasks/task.js';
import type { Engine } from '../engine.js';
import type { ModelSetup } from '../loaded/models.js';

const BATCHES = 2;
/** Some ten times the rounding error of half precision. */
const MAX_NOISE = 0.003;
/** Another batch size may take other kernels, whose rounding errors add up over the layers. */
const MAX_NOISE_BETWEEN_BATCHES = 0.05;
const FIX = 'Export it in inference mode (model.eval() in PyTorch, training=False in Keras)';

/** Refuses a model that answers the same sample in two ways, since that would count as flips. It also times the model. */
export async function checkRepeatable(
  engine: Engine<'models'>,
  target: ModelSetup & Pick<Target, 'scores'>,
  probe: unknown[],
): Promise<{ queries: number; secondsPerQuery: number }> {
  const { name, view } = target;
  const task = taskOf(target);
  const domain = domainNamed(target.domain);
  const { batch } = domain.budget(view);
  const samples = probe.slice(0, BATCHES * batch);
  const seconds: number[] = [];
  const pass = async (size: number): Promise<unknown[]> => {
    // A predictor may remember its answers, so each pass has one of its own.
    const predictor = await engine.models.connect(target);
    const outputs: Output[] = [];
    const began = performance.now();
    for (const part of chunks(samples, size)) outputs.push(...(await engine.models.run(target, predictor, part)));
    seconds.push((performance.now() - began) / 1000);
    return outputs.map((output, i) => task.decode(output, samples[i], target));
  };
  const first = await pass(batch);
  const { labels, passed } = judgeAll(task, first);
  const changedIn = (other: unknown[]): number =>
    judgeAll(task, other, labels).passed.filter((each, i) => each !== passed[i]).length;
  const { classes } = task;
  const noiseIn = (other: unknown[]): number =>
    classes
      ? noiseBetween(first.map(classes.probabilities), other.map(classes.probabilities))
      : (task.probing?.noise?.(first, other) ?? changedIn(other) / samples.length);
  const second = await pass(batch);
  if (noiseIn(second) > MAX_NOISE) {
    const changed = changedIn(second);
    throw new UserError(
      `${name} has random outputs: the same ${count(samples.length)} clean samples, run twice, gave other scores` +
        `${changed > 0 ? `, and ${count(changed)} of them another ${classes ? 'class' : 'answer'}` : ''}. Its own noise would count as flips. ` +
        `${FIX}, with no dropout and no random nodes.`,
    );
  }
  if (noiseIn(await pass(1)) > MAX_NOISE_BETWEEN_BATCHES) {
    throw new UserError(
      `The scores of ${name} for a sample depend on the other samples in its batch, which would count as flips. ` +
        `${FIX}, so that it normalises by stored statistics, and with any softmax over the classes.`,
    );
  }
  return { queries: 3 * samples.length, secondsPerQuery: Math.min(...seconds) / samples.length };
}
