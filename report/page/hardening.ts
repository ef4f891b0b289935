import type { ModelResult, RunResult } from '../../core/result/schema.js';
import type { Estimate } from '../../core/statistics/index.js';
import { count, percent } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { type Html, html } from '../html.js';
import { comparisonTable, corruptionTable, evaluationTable, modelName, roundTable, STOP_REASONS } from '../tables.js';
import { wordsOf } from '../words.js';
import { card, matrix, type Section, table } from './parts.js';
import { intervalPlot, roundsPlot } from './plots.js';

function roundMatrix({ matrix: crossed }: RunResult): Html | false {
  if (!crossed) return false;
  return card(
    'Each model against each challenge',
    'held-out',
    "The flip rate of each round's first challenge on the model that each round began with. A challenge was found on the diagonal; a rate that climbs again below it was forgotten.",
    matrix({
      corner: 'Model ↓ challenge of →',
      columns: crossed.rounds.map((round) => `Round ${round}`),
      rows: crossed.rounds.map((round, i) => ({
        name: round === 1 ? 'Original' : `Round ${round}`,
        values: crossed.flipRates[i],
      })),
      most: 1,
      format: percent,
    }),
  );
}

export function hardeningSection({ result }: ReportContent): Section | null {
  const { rounds, stoppedBy } = result;
  if (!rounds.some(({ challenges, training }) => training || challenges.length > 0)) return null;
  const plot = card(
    'Round by round',
    'held-out',
    "Each round's first challenge, with 95% intervals. The model is getting tougher only if new searches find less.",
    roundsPlot(rounds),
  );
  return {
    id: 'race',
    title: 'The arms race',
    lead: `Each round searches for what breaks the latest model, then retrains it against that.${stoppedBy ? ` Hardening stopped ${STOP_REASONS[stoppedBy]}.` : ''}`,
    body: [
      html`<div class="pair">${plot}${roundMatrix(result)}</div>`,
      card(
        'The rounds',
        'held-out',
        "“Queries to regain” is from the search split: what it took to reach 90% of the last round's flip rate again.",
        table(roundTable(result)),
      ),
    ],
  };
}

function intervalCard(
  { models }: RunResult,
  [title, axis, note]: [string, string, string],
  pick: (model: ModelResult) => Estimate | null | undefined,
): Html | false {
  const rows = models.flatMap((model) => {
    const estimate = model.evaluation && pick(model);
    return estimate ? [{ ...estimate, name: modelName(model), isHardened: model.group === 'hardened' }] : [];
  });
  return rows.length > 1 && card(title, 'held-out', note, intervalPlot(axis, rows));
}

export function evaluationSection({ result }: ReportContent): Section | null {
  const first = result.models[0]?.evaluation;
  if (!first) return null;
  const { corruptions, attack } = first;
  const { kept, flipRate, robust } = wordsOf(result);
  const hasControls = result.comparisons.some(({ against }) => against !== 'original');
  const plots = [
    intervalCard(result, ['Under every challenge', robust, 'Higher is better.'], (model) => model.robust),
    intervalCard(
      result,
      ['In the worst case', flipRate, 'Lower is better.'],
      (model) => model.evaluation?.fresh?.flips,
    ),
  ];
  const legend = [
    'With 95% intervals.',
    corruptions &&
      `Corruptions: ${kept.toLowerCase()} on ${count(corruptions.samples)} samples; “seen” ones resemble an operator of this run.`,
    attack && `Under attack: ${kept.toLowerCase()} under ${attack.name}.`,
    !result.unlabelled && 'Fragility: the Fragility Index; lower is better.',
  ];
  return {
    id: 'evaluation',
    title: hasControls ? 'Hardened against the controls' : 'Final evaluation',
    lead: `A fresh search, which knows nothing of the earlier ones, attacks each model with the same budget. Every model then meets what all the searches found.${hasControls ? ' Every arm was trained at the same cost, and the hardened model is the best of them on the search split.' : ''}`,
    body: [
      html`<div class="pair">${plots}</div>`,
      card('Each model', 'held-out', legend.filter(Boolean).join(' '), [
        table(evaluationTable(result)),
        corruptions &&
          html`<details><summary>${kept} under each corruption</summary><p class="small">Source: ${corruptions.source}</p>${table(corruptionTable(result))}</details>`,
      ]),
      result.comparisons.length > 0 &&
        card(
          'Is the difference real?',
          'held-out',
          'The hardened model less each other one, in points, with paired 95% intervals.',
          table(comparisonTable(result)),
        ),
    ],
  };
}
