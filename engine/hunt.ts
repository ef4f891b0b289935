import type { OperatorSpec } from '../core/recipes/operator.js';
import { argmax, logOddsOf } from '../core/samples/scores.js';
import type { Hash } from '../core/samples/target.js';
import { type Ledger, Lore } from '../core/search/ledger.js';
import type { Editor } from '../core/search/per-sample/editor.js';
import { type Hunted, type HuntRules, hunt, huntTogether } from '../core/search/per-sample/hunt.js';
import type { Changed, Way } from '../core/search/per-sample/quarry.js';
import type { ChangeInput, Operators } from '../domains/domain.js';
import type { Lab } from './lab.js';

export interface HuntOrder extends Omit<HuntRules, 'lore'> {
  baseline: Hash;
  /** Samples that the target gets right when clean. */
  samples: number[];
  /** The run's seed. */
  seed: number;
  operators: OperatorSpec[];
  ledger: Ledger;
}

/** A domain's editor knows all its operators, and a run may use only those of its conditions. */
function editorWithin(
  { edits: editor, specs }: Operators<unknown>,
  allowed: OperatorSpec[],
): Editor<unknown> | undefined {
  const barred = new Set(specs.map(({ name }) => name).filter((name) => !allowed.some((spec) => spec.name === name)));
  return (
    editor && {
      ...editor,
      sites: async (sample, seed) =>
        (await editor.sites(sample, seed)).map((site) => ({
          ...site,
          edits: site.edits.filter(({ operator }) => !barred.has(operator)),
        })),
    }
  );
}

export async function huntSamples(lab: Lab, order: HuntOrder): Promise<Hunted[]> {
  const { target, labels, donorsOf } = await lab.baseline(order.baseline);
  const source = await lab.samples(target);
  const { operators } = source;
  const rules = { ...order, lore: new Lore(order.ledger, order.operators) };
  const editor = editorWithin(operators, order.operators);
  const hunts = source.inputs(order.samples, order.seed, donorsOf).map((input, i) => {
    const quarry = { ...input, label: labels[order.samples[i]], editor };
    return hunt({ ...quarry, change: async (steps) => (await operators.change([input], steps))[0] }, rules);
  });
  return huntTogether(hunts, async (samples, owners) =>
    (await lab.probabilities(target, samples)).map((row, i) => ({
      prediction: argmax(row),
      margin: logOddsOf(row, labels[order.samples[owners[i]]]),
    })),
  );
}

/** Makes a hunt's change again, and says it in words. Null where the domain has no editor for it. */
export async function changeAgain(
  operators: Operators<unknown>,
  input: ChangeInput<unknown>,
  way: Way,
): Promise<(Changed<unknown> & { description: string }) | null> {
  if ('recipe' in way) {
    const [changed] = await operators.change([input], way.recipe.steps);
    return { ...changed, description: operators.describe(way.recipe.steps) };
  }
  if (!operators.edits) return null;
  const [changed] = await operators.edits.apply(input.sample, [way.edits]);
  return { ...changed, description: operators.edits.describe(input.sample, way.edits) };
}
