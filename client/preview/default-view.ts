import type { RunConfig } from '../../core/config/schema.js';
import { UserError } from '../../core/util/errors.js';
import { domainNamed } from '../../domains/index.js';
import { prepareRules, ruleOptions } from '../../domains/text/view.js';
import type { Engine } from '../../engine/engine.js';

/** An input that takes any sample: a colour picture of any size, a row of any width. */
const FREE_SHAPES = new Map([
  ['image', [null, 3, null, null]],
  ['table', [null, null]],
]);

/** How samples are read where there is no model to ask. `folder` is empty. */
export async function defaultView(
  { resources }: Engine<'resources'>,
  config: RunConfig,
  folder: string,
): Promise<unknown> {
  if (config.domain === 'text') return prepareRules(ruleOptions.parse(config.search), true, resources);
  const domain = domainNamed(config.domain);
  const shape = FREE_SHAPES.get(config.domain);
  if (!shape)
    throw new UserError(`The operators of the domain "${config.domain}" depend on the model. Pass it as --model.`);
  const signature = { inputs: [{ name: 'input', type: 'float32', shape }], outputs: [] };
  const model = { config: config.models[0], name: 'a model of this data', folder, signature };
  return (await domain.preprocess.conventions(model, config, resources)).views[0];
}
