import { describeConditions } from '../core/recipes/conditions-summary.js';
import { isMeasured } from '../core/recipes/gate.js';
import type { ModelResult, RunResult } from '../core/result/schema.js';
import type { WorstCase } from '../core/result/sign-off.js';
import { count, differenceWithInterval, percent, percentWithInterval, shortList } from '../core/util/format.js';
import { NOTHING } from '../tasks/classes.js';
import { decidingCheck } from './checks.js';
import { curvesFor, curveTitle, samplesAPoint } from './curves.js';
import { leadingMetrics, metricsSentence } from './metrics.js';
import { inSentence, wordsOf } from './words.js';

const BREAKS_NAMED = 4;
/** A confusion with less of the flips than this says nothing of their direction. */
const NOTABLE_SHARE = 0.15;
/** One answer gathers the flips of many classes, so it needs more of them. */
const NOTABLE_ANSWER_SHARE = 1 / 3;

export const OUTCOME_TITLES = { pass: 'Pass', fail: 'Fail', inconclusive: 'Inconclusive' };

export function verdictModel({ models, verdict }: RunResult): ModelResult | undefined {
  return models.find(({ name }) => name === verdict.model);
}

/** Why the outcome is what it is; null without limits. */
export function outcomeReason({ verdict, status }: RunResult): string | null {
  const { outcome, checks } = verdict;
  if (outcome === null) return null;
  if (checks.length === 0)
    return `The run ${status === 'completed' ? 'measured nothing to judge' : 'has not completed'}.`;
  const alike = checks.filter((check) => check.outcome === outcome).length;
  if (alike === 0) return 'Not every model has been judged yet.';
  const message = decidingCheck(verdict)?.message ?? '';
  if (checks.length === 1) return message;
  if (outcome === 'pass') return `All ${count(checks.length)} checks pass. ${message}`;
  const state = outcome === 'fail' ? (alike === 1 ? 'fails' : 'fail') : `${alike === 1 ? 'is' : 'are'} not settled`;
  return `${count(alike)} of ${count(checks.length)} checks ${state}. ${message}`;
}

export function outcomeSentences(result: RunResult): string[] {
  const { outcome } = result.verdict;
  return outcome ? [`${OUTCOME_TITLES[outcome]}. ${outcomeReason(result)}`] : [];
}

/** As in "22 of 26 turn positive into negative". */
export function describeConfusion({
  errors,
  commonestAnswer: answer,
  flips,
}: Pick<WorstCase, 'errors' | 'commonestAnswer' | 'flips'>): string | null {
  const [commonest] = errors;
  if (!commonest || !flips) return null;
  const { from, to, count: times } = commonest;
  const s = times === 1 ? 's' : '';
  const ofParts = from === NOTHING ? `report${s} ${to} falsely` : to === NOTHING && `lose${s} ${from}`;
  const turn = ofParts || `turn${s} ${from} into ${to}`;
  if (times === flips.count || (times > 1 && times >= NOTABLE_SHARE * flips.count))
    return `${count(times)} of ${count(flips.count)} flips ${turn}.`;
  if (answer && answer.count > 1 && answer.count >= NOTABLE_ANSWER_SHARE * flips.count) {
    const end = answer.to === NOTHING ? 'lose what was found' : `turn into ${answer.to}`;
    return `${count(answer.count)} of ${count(flips.count)} flips ${end}, from several classes.`;
  }
  const most = times === 1 ? 'no two go the same way' : `the most, ${count(times)}, ${turn}`;
  return `The ${count(flips.count)} flips have no common direction: ${most}.`;
}

export function validNote(validShare: number): string {
  if (validShare === 1) return '';
  const valid = `${percent(validShare)} of its changes are valid`;
  return isMeasured({ value: validShare }) ? `; ${valid}` : `; only ${valid}, so its true rate is not measured`;
}

function noFlips({ status, reviews }: RunResult, { worstCase }: ModelResult): string {
  if (status !== 'completed') return 'no challenge is confirmed so far';
  if (worstCase && !isMeasured({ value: worstCase.validShare }))
    return 'its worst case is not measured, since most changes were not valid';
  return reviews.some(({ decision }) => decision === 'reject')
    ? 'what the search found was rejected in review'
    : 'the search found no valid change that flips a held-out sample';
}

function worstSentences(result: RunResult, model: ModelResult): string[] {
  const { answers, flips: verb } = wordsOf(result);
  const { name, cleanAccuracy, worstCase: worst } = model;
  const metrics = leadingMetrics(result.task, model.metrics);
  const clean =
    cleanAccuracy === null
      ? `${name} was tested without labels`
      : metrics
        ? `${name} has ${metrics} on the clean samples`
        : `${name} gets ${percent(cleanAccuracy)} of the clean samples right`;
  if (!worst?.flips?.count) return [`${clean}, and ${noFlips(result, model)}.`];
  const rate = `${worst.validShare < 1 ? 'at least ' : ''}${percentWithInterval(worst.flips)}`;
  return [
    `${clean}, and the worst case ${verb} ${rate} of its ${answers} on held-out samples${validNote(worst.validShare)}.`,
    [
      `That case is to ${inSentence(worst.description)}.`,
      ...metricsSentence(result.task, worst.metrics),
      describeConfusion(worst) ?? [],
    ]
      .flat()
      .join(' '),
  ];
}

export function combinationSentence({ worstCombination: combination, worstCase }: ModelResult): string[] {
  if (!combination?.added) return [];
  const subject = combination.id === worstCase?.id ? 'The worst case' : 'The worst combination';
  return [`${subject} adds ${differenceWithInterval(combination.added)} points to its worst single step.`];
}

function breakSentence(result: RunResult): string[] {
  const curves = curvesFor(result, result.verdict.model);
  if (curves.length === 0) return [];
  const breaks = curves.flatMap((curve) => {
    const { breakingPoint, parameter, unit } = curve;
    if (breakingPoint === null) return [];
    return [parameter === null ? curveTitle(curve) : `${curveTitle(curve)} ${breakingPoint} (${unit})`];
  });
  const limit = `${percent(curves[0].limit)} of the ${wordsOf(result).answers}`;
  const basis = `on ${samplesAPoint(curves)} ${wordsOf(result).parts ?? 'samples'} a point`;
  return breaks.length > 0
    ? [
        `Breaking points, where one operator alone ${wordsOf(result).flips} ${limit} (${basis}): ${shortList(breaks, BREAKS_NAMED)}.`,
      ]
    : [`No operator's curve crosses ${limit}, ${basis}.`];
}

/** A sample whose change was turned away counts as unharmed, so the robust accuracy may then be too high. */
export function isRobustBound({ worstCase }: ModelResult, { challenges }: RunResult): boolean {
  return [...challenges, ...(worstCase ? [worstCase] : [])].some(({ validShare }) => validShare < 1);
}

function robustSentence(model: ModelResult, result: RunResult): string[] {
  const { robust, slices } = model;
  const bound = isRobustBound(model, result) ? 'At most ' : '';
  const weak = slices.find(({ standsOut }) => standsOut);
  const { parts } = wordsOf(result);
  const right = result.unlabelled ? 'keep their prediction' : 'are right when clean and';
  const kept = parts ? `${parts} and false alarms are ${parts} that are found when clean and` : `samples ${right}`;
  return [
    ...(robust ? [`${bound}${percentWithInterval(robust)} of the held-out ${kept} under every challenge.`] : []),
    ...(weak ? [`The worst case hits ${weak.name} hardest: ${percentWithInterval(weak.flips)}.`] : []),
  ];
}

function drawSentence({ data }: RunResult): string {
  if (!data?.drawnFrom) return '';
  return `These figures rest on a random ${count(data.samples)} of the ${count(data.drawnFrom)} samples in data.test.`;
}

/** What the run found out about the model that it leads with. */
export function findingsOf(result: RunResult): string[] {
  const model = verdictModel(result);
  if (!model) return [];
  const others = result.models.flatMap((each) =>
    each !== model && each.group === 'original' && each.worstCase ? worstSentences(result, each).slice(0, 1) : [],
  );
  const rejected = result.reviews.filter(({ decision }) => decision === 'reject').length;
  return [
    ...worstSentences(result, model),
    rejected > 0 && model.worstCase?.flips?.count
      ? `These figures leave out ${count(rejected)} ${rejected === 1 ? 'challenge that was' : 'challenges that were'} rejected in review.`
      : '',
    [...breakSentence(result), ...combinationSentence(model)].join(' '),
    robustSentence(model, result).join(' '),
    ...others,
    drawSentence(result),
  ].filter(Boolean);
}

/** The whole verdict as plain lines, for the terminal and for Markdown. */
export function verdictLines(result: RunResult): string[] {
  const { outcome, summary, nextStep, notProven } = result.verdict;
  return [
    outcome && `${OUTCOME_TITLES[outcome].toUpperCase()}: ${outcomeReason(result)}`,
    result.conditions && `Conditions: ${describeConditions(result.conditions)}.`,
    result.flipDefinition,
    ...summary,
    notProven.length > 0 && `What this does not prove: ${notProven.join(' ')}`,
    nextStep && `Next: ${nextStep}`,
  ].filter((line) => typeof line === 'string');
}
