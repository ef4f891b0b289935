import type { Shown } from '../core/samples/shown.js';
import type { Target } from '../core/samples/target.js';
import { domainNamed } from '../domains/index.js';
import type { Engine } from './engine.js';

/** A sample before and after a change, in its domain's own way. */
export async function showChange(
  engine: Engine<'resources' | 'models'>,
  target: Target,
  clean: unknown,
  changed: unknown,
): Promise<{ clean: Shown; changed: Shown }> {
  const connect = (): ReturnType<Engine['models']['predictor']> => engine.models.predictor(target);
  const shown = await domainNamed(target.domain).show.beforeAndAfter(
    clean,
    changed,
    target.view,
    engine.resources,
    connect,
  );
  return { clean: shown[0], changed: shown[1] };
}
