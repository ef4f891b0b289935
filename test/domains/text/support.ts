import { join } from 'node:path';
import type { Step } from '../../../core/recipes/operator.js';
import { textOperators } from '../../../domains/text/change/index.js';
import { prepareRules, ruleOptions, type Texts } from '../../../domains/text/view.js';
import { engineIn, type Files, within } from '../../engine/support.js';
import { folderWith } from '../../support/scratch-files.js';
import { encoderModel } from '../../support/text-models.js';

/** The operators of a cased model, gated by the encoder that counts words. */
export async function operatorsWith(options: object = {}, files: Files = {}) {
  const folder = folderWith({ ...within('encoder', encoderModel()), ...files });
  const { resources } = engineIn(folder);
  const given = ruleOptions.parse({ similarityModel: join(folder, 'encoder'), ...options });
  const rules = await prepareRules(given, true, resources);
  const operators = textOperators(rules, resources);
  const change = async (sample: Texts, steps: Step[], seed = 0) =>
    (await operators.change([inputOf(sample, seed)], steps))[0];
  return { rules, resources, operators, change };
}

export const inputOf = (sample: Texts, seed = 0) => ({ sample, seed, label: '0', sharedSeed: 0, donor: () => sample });
