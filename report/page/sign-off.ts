import { describeGate, describeRanges } from '../../core/recipes/conditions-summary.js';
import type { RunResult } from '../../core/result/schema.js';
import type { Curve } from '../../core/result/sign-off.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { checkTable } from '../checks.js';
import type { ReportContent } from '../content.js';
import { curvesFor, curveTitle, describeBreak, samplesAPoint } from '../curves.js';
import { FAMILY_NOTE, familyTable } from '../families.js';
import { type Html, html } from '../html.js';
import { combinationSentence, validNote, verdictModel } from '../summary.js';
import { wordsOf } from '../words.js';
import { card, rateBar, type Section, table } from './parts.js';
import { curvePlot } from './plots.js';

const CHECKS_SHOWN = 30;
const CURVES_OPEN = 9;
const SLICES_SHOWN = 12;

export function checkSection({ result }: ReportContent): Section | null {
  const { checks, notProven } = result.verdict;
  // The first screen has a lone check already.
  if (checks.length <= 1 && notProven.length === 0) return null;
  const limits = html`<ul>${notProven.map((line) => html`<li>${line}</li>`)}</ul>`;
  return {
    id: 'checks',
    title: 'The limits',
    lead: 'A check passes if the whole 95% interval of every recipe is within the limit, and fails if that of one recipe is past it.',
    body: [
      html`<div class="card">${table(checkTable(result, CHECKS_SHOWN))}</div>`,
      notProven.length > 0 && card('What a pass does not prove', null, '', limits),
    ],
  };
}

/** The leading model's curve, beside the original's where that is a hardened one, and otherwise beside any hardened one. */
function curveCard(curve: Curve, result: RunResult, top: number): Html {
  const hardened = result.models.find(({ group }) => group === 'hardened')?.name;
  const pair = [result.models[0].name, hardened];
  const other = result.curves.find(
    ({ model, operator, parameter }) =>
      pair.includes(curve.model) &&
      pair.includes(model) &&
      model !== curve.model &&
      operator === curve.operator &&
      parameter === curve.parameter,
  );
  const isBroken = curve.breakingPoint !== null;
  const leastValid = Math.min(...curve.points.map(({ validShare }) => validShare));
  return html`<div class="card curve"><h3>${curveTitle(curve)}</h3>
<p class="small"><span class="${isBroken && 'flip'}">Breaking point: ${describeBreak(curve)}</span>${validNote(leastValid)}</p>
${curvePlot(curve, other, wordsOf(result).flipRate, top)}</div>`;
}

function combinationCard(result: RunResult): Html | false {
  const model = verdictModel(result);
  const combination = model?.worstCombination;
  if (!model || !combination?.flips) return false;
  const rows = [
    { description: `All together${validNote(combination.validShare)}`, flips: combination.flips },
    ...combination.alone,
  ].map(({ description, flips }) => [
    description,
    flips && html`<span class="nowrap">${rateBar(flips)}${percentWithInterval(flips)}</span>`,
  ]);
  return card(
    `The worst combination: ${combination.description}`,
    'held-out',
    `Steps that added next to nothing were dropped. ${combinationSentence(model).join('')}`,
    table({ head: ['Steps', wordsOf(result).flipRate], rows }),
  );
}

export function curveSection({ result }: ReportContent): Section | null {
  const curves = curvesFor(result, result.verdict.model);
  const combination = combinationCard(result);
  if (curves.length === 0 && !combination) return null;
  // One scale for all, so that the eye can compare them.
  const top = Math.max(
    0,
    ...result.curves.flatMap(({ points, limit }) => [limit, ...points.map(({ interval }) => interval[1])]),
  );
  const grid = (some: Curve[]): Html =>
    html`<div class="curves">${some.map((curve) => curveCard(curve, result, top))}</div>`;
  const [real, synthetic] = [false, true].map((wanted) => curves.filter((curve) => curve.synthetic === wanted));
  const folded = (title: string, some: Curve[]): Html | false =>
    some.length > 0 && html`<details><summary>${title} (${count(some.length)})</summary>${grid(some)}</details>`;
  const samples = curves[0] && `, from ${samplesAPoint(curves)} held-out ${wordsOf(result).parts ?? 'samples'} a point`;
  return {
    id: 'curves',
    title: 'Where it starts to fail',
    lead: `Each operator alone against its strength, the most harmful first${samples ?? ''}, with 95% intervals and no fidelity gate. ${curves[0] ? `A curve breaks where it crosses the dashed limit of ${percent(curves[0].limit)}.` : ''}`,
    body: [
      grid(real.slice(0, CURVES_OPEN)),
      folded('The other operators', real.slice(CURVES_OPEN)),
      folded('Synthetic operators', synthetic),
      combination,
    ],
  };
}

export function familySection({ result }: ReportContent): Section | null {
  const figures = familyTable(result);
  if (figures.rows.length === 0) return null;
  return {
    id: 'families',
    title: 'By family',
    lead: FAMILY_NOTE,
    body: html`<div class="card">${table(figures)}</div>`,
  };
}

export function sliceSection({ result }: ReportContent): Section | null {
  const model = verdictModel(result);
  if (!model || model.slices.length === 0) return null;
  const words = wordsOf(result);
  const rows = model.slices
    .slice(0, SLICES_SHOWN)
    .map(({ name, flips, standsOut }) => [
      name,
      html`<span class="nowrap">${rateBar(flips)}${percentWithInterval(flips)}</span>`,
      `${count(flips.count)} of ${count(flips.total)}`,
      standsOut ? html`<span class="flip">worse than the rest</span>` : '',
    ]);
  return {
    id: 'slices',
    title: 'Who is hit',
    lead: `Classes and groups under the worst case, the worst first. All together stand at ${percentWithInterval(model.worstCase?.flips ?? null)}. A slice with no flip, or with under five samples, is not listed.`,
    body: html`<div class="card">${table({ head: ['Slice', words.flipRate, 'Count', ''], rows })}</div>`,
  };
}

export function conditionSection({ result: { conditions } }: ReportContent): Section | null {
  if (!conditions) return null;
  const rows = conditions.operators.map((each) => [
    each.name,
    each.synthetic ? `${each.family}, synthetic` : each.family,
    describeRanges(each),
  ]);
  return {
    id: 'conditions',
    title: 'The conditions',
    lead: `Every recipe lies inside these ranges, with up to ${conditions.maxSteps} operators at once; ${describeGate(conditions)}.`,
    body: html`<div class="card">${table({ head: ['Operator', 'Family', 'Ranges'], rows })}</div>`,
  };
}
