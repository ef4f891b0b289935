import type { Overlay, Shown } from '../core/samples/shown.js';
import type { Target } from '../core/samples/target.js';
import { domainNamed } from '../domains/index.js';
import { taskOf } from '../tasks/index.js';
import type { Engine } from './engine.js';

export interface JudgedSample {
  sample: unknown;
  truth: unknown;
  prediction: unknown;
}

/** A sample before and after a change, in its domain's own way, with the model's answers where the task draws them. */
export async function showChange(
  engine: Engine<'resources' | 'models'>,
  target: Target,
  clean: JudgedSample,
  changed: JudgedSample,
): Promise<{ clean: Shown; changed: Shown }> {
  const connect = (): ReturnType<Engine['models']['predictor']> => engine.models.predictor(target);
  const { overlay } = taskOf(target);
  const overlayOf = ({ sample, ...judged }: JudgedSample): Promise<Overlay> | Overlay =>
    overlay?.({ ...judged, answer: async () => (await engine.models.answers(target, [sample]))[0] }, target) ?? {};
  const shown = await domainNamed(target.domain).show.beforeAndAfter(
    clean.sample,
    changed.sample,
    target.view,
    engine.resources,
    connect,
    overlay && [await overlayOf(clean), await overlayOf(changed)],
  );
  return { clean: shown[0], changed: shown[1] };
}
