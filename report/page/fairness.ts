import type { ReportContent } from '../content.js';
import { freshGroupTable, gapTable, groupTable, subgroupTable } from '../fairness.js';
import { card, type Section, table } from './parts.js';

export function fairnessSection({ result }: ReportContent): Section | null {
  if (!result.fairness) return null;
  const { positiveClass } = result.fairness;
  const [subgroups, fresh] = [subgroupTable(result), freshGroupTable(result)];
  const gaps =
    positiveClass === null
      ? 'Only with two classes is one prediction the positive one, so only accuracy is compared.'
      : 'Demographic parity is the widest gap between two groups in the share of positive predictions, and equalised odds that in the true or the false positive rate. The selection ratio is the lowest share of positive predictions over the highest. A small group can widen a gap by chance: where its interval starts at 0, none is shown to exist.';
  const hasCounterfactuals = result.fairness.models[0].columns.some(({ counterfactualFlips }) => counterfactualFlips);
  const counterfactuals = ' A counterfactual flip is a held-out prediction that changes with the group column alone.';
  return {
    id: 'groups',
    title: 'Groups and fairness',
    lead: 'Whether the model, and the changes that break it, treat the groups of data.groups alike.',
    body: [
      card(
        `Each group, for ${result.models[0].name}`,
        null,
        `Clean figures are over all the test samples, and flip rates over the held-out ones.${positiveClass === null ? '' : ` Positive means "${positiveClass}".`}`,
        table(groupTable(result)),
      ),
      card('Gaps on clean samples', null, gaps + (hasCounterfactuals ? counterfactuals : ''), table(gapTable(result))),
      subgroups.rows.length > 0 &&
        card(
          'The worst subgroups',
          'held-out',
          'Among the values and pairs of values, the one that fared worst on the search split. Where the interval of the gap holds 0, it may be chance.',
          table(subgroups),
        ),
      fresh.rows.length > 0 &&
        card('Fresh flip rate by group', 'held-out', 'Each model under its own worst fresh recipe.', table(fresh)),
    ],
  };
}
