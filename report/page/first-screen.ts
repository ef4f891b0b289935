import { describeGate, describeRanges, operatorNames } from '../../core/recipes/conditions-summary.js';
import { isMeasured } from '../../core/recipes/gate.js';
import type { RunResult } from '../../core/result/schema.js';
import type { Conditions, WorstCase } from '../../core/result/sign-off.js';
import type { Estimate } from '../../core/statistics/index.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { curvesFor } from '../curves.js';
import { type Content, type Html, html } from '../html.js';
import { shownMetrics } from '../metrics.js';
import {
  describeConfusion,
  isRobustBound,
  OUTCOME_TITLES,
  outcomeReason,
  validNote,
  verdictModel,
} from '../summary.js';
import { wordsOf } from '../words.js';
import { exampleGrid, tiles } from './parts.js';

type Tile = Parameters<typeof tiles>[0][number];

const EXAMPLES = 3;
/** More operators than this are named without their ranges, which the section on conditions has. */
const RANGES_SHOWN = 6;

function outcomeBanner(result: RunResult): Html {
  const { outcome, summary } = result.verdict;
  const title = outcome ? OUTCOME_TITLES[outcome] : 'No limit set';
  return html`<div class="card outcome ${outcome}"><b>${title}</b><p>${outcomeReason(result) ?? summary[0]}</p></div>`;
}

function conditionsLine(conditions: Conditions): Html {
  const { preset, operators, maxSteps } = conditions;
  const names =
    operators.length <= RANGES_SHOWN
      ? operators.map((each) => `${each.name} ${describeRanges(each)}`)
      : operatorNames(conditions);
  const tags = names.map((name) => html`<span class="tag">${name}</span> `);
  return html`<p class="tested"><a href="#conditions">Tested under ${preset === null ? 'your conditions' : `“${preset}”`}</a>: ${tags}
<span class="soft">up to ${maxSteps} at once; ${describeGate(conditions)}.</span></p>`;
}

function headline(result: RunResult): Html | false {
  const model = verdictModel(result);
  if (!model) return false;
  const words = wordsOf(result);
  const tile = (label: string, estimate: Estimate | null | undefined, more = ''): Tile[] =>
    estimate
      ? [
          {
            label,
            value: percent(estimate.value),
            note: `${percent(estimate.low)} to ${percent(estimate.high)}${more}`,
          },
        ]
      : [];
  const worstTile = (label: string, worst: WorstCase | null | undefined): Tile[] => {
    if (!worst) return [];
    const valid = `${percent(worst.validShare)} valid`;
    if (!isMeasured({ value: worst.validShare })) return [{ label, value: 'not measured', note: valid }];
    return tile(label, worst.flips, worst.validShare < 1 ? `; ${valid}` : '');
  };
  const robustTile = (label: string, of: typeof model): Tile[] =>
    tile(label, of.robust, isRobustBound(of, result) ? '; an upper bound' : '');
  const curves = curvesFor(result, model.name);
  const broken = curves.filter(({ breakingPoint }) => breakingPoint !== null);
  const hardened = result.models.find(({ group }) => group === 'hardened');
  const metricTiles = shownMetrics(result.task, [model.metrics])
    .slice(0, 1)
    .map(({ title, of }): Tile => {
      const worst = model.worstCase?.metrics;
      const note = worst
        ? `${of(worst.clean)} → ${of(worst.changed)} held out, in the worst case`
        : `on ${count(result.data?.samples ?? 0)} samples`;
      return { label: `Clean ${title}`, value: of(model.metrics), note };
    });
  return tiles([
    ...metricTiles,
    ...tile('Clean accuracy', model.clean, words.parts ? `; of ${words.parts} and false alarms` : ''),
    ...worstTile(`${words.flipRate}, worst case`, model.worstCase),
    ...robustTile(words.robust, model),
    ...(hardened && hardened !== model ? robustTile('Robust once hardened', hardened) : []),
    ...worstTile('Worst case once hardened', hardened === model ? null : hardened?.worstCase),
    ...curves.slice(0, 1).map(({ limit }) => ({
      label: `Curves that cross ${percent(limit)}`,
      value: `${count(broken.length)} of ${count(curves.length)}`,
      note: broken.length > 0 ? `the worst is ${broken[0].operator}` : 'one operator at a time',
    })),
  ]);
}

function worstCaseCard({ result, worstExamples }: ReportContent): Html | false {
  const worst = verdictModel(result)?.worstCase;
  if (!worst?.flips?.count) return false;
  const { answers, flips } = wordsOf(result);
  const shown =
    typeof worstExamples === 'string'
      ? html`<p class="notice">${worstExamples}</p>`
      : exampleGrid(worstExamples.slice(0, worstExamples[0]?.hasParts ? EXAMPLES - 1 : EXAMPLES));
  return html`<div class="card worst"><h3>The worst case: ${worst.description}</h3>
<p class="small">It ${flips} ${percentWithInterval(worst.flips)} of the ${answers} of ${result.verdict.model}${validNote(worst.validShare)}. <b class="direction">${describeConfusion(worst)}</b></p>
${shown}</div>`;
}

/** All that someone who has to sign the model off needs before they scroll. */
export function firstScreen(content: ReportContent): Content {
  const { result } = content;
  const { nextStep, model } = result.verdict;
  if (model === null) return false;
  return [
    outcomeBanner(result),
    result.conditions && conditionsLine(result.conditions),
    headline(result),
    result.flipDefinition && html`<p class="small">${result.flipDefinition}</p>`,
    worstCaseCard(content),
    nextStep && html`<p class="next"><b>Next step.</b> ${nextStep}</p>`,
  ];
}
