import { UserError } from '../../core/util/errors.js';
import { domainNamed } from '../../domains/index.js';
import { outputsIn } from '../../models/decoded.js';
import type { Model } from '../../models/model.js';
import type { Engine } from '../engine.js';

export function checkFeedable({ name, answer }: Model, domain: string): void {
  if (!answer || domainNamed(domain).preprocess.givesDecoded) return;
  throw new UserError(`${name} takes decoded samples, which the domain "${domain}" does not give. Pass an ONNX file.`);
}

/** A model that takes decoded samples states no outputs, so they are taken from its answer to one sample. */
export async function withLearnedOutputs(
  { resources }: Engine<'resources'>,
  model: Model,
  { domain, view, encoding }: { domain: string; view: unknown; encoding: unknown },
  sample: () => Promise<unknown>,
): Promise<Model> {
  if (!model.answer) return model;
  const { preprocess } = domainNamed(domain);
  const { tensors } = await preprocess.predictor(model, { view, encoding, output: '' }, resources);
  // A first call most often fails because it is given something else than it expects.
  const explain = (error: unknown): never => {
    if (error instanceof UserError) error.message += `\nIt was given: ${preprocess.describe(view, encoding)}.`;
    throw error;
  };
  const [answer = {}] = (await tensors?.([await sample()]).catch(explain)) ?? [];
  return { ...model, signature: { ...model.signature, outputs: outputsIn(answer) } };
}
