import { searchNames } from '../../core/run/search-names.js';
import { count, percent, percentWithInterval, points } from '../../core/util/format.js';
import { MOST_TRIED, type ReportContent, type SearchMap } from '../content.js';
import { type Html, html } from '../html.js';
import type { RunRecord } from '../record.js';
import type { CommonRecord } from '../run-facts.js';
import { flipRateWithInterval } from '../tables.js';
import { card, facts, matrix, type Section } from './parts.js';
import { fidelityPlot, progressPlot } from './plots.js';

const STRENGTHS = ['Mild', 'Medium', 'Strong'];
const MIXES_SHOWN = 10;

/** `round` counts from 1. The control runs beside the first round only. */
export function progressCard(
  { rounds, searches, run }: CommonRecord & Partial<Pick<RunRecord, 'searches'>>,
  round: number,
): Html {
  const control = round === 1 && searches?.get(searchNames.control);
  const name = run.request.config.search.strategy === 'random' ? 'random recipes' : 'the evolver';
  return card(
    rounds.length > 1 ? `Progress in round ${round}` : 'Progress',
    'search split',
    "The leading recipe's flip rate. It can fall when a lucky recipe meets more samples.",
    progressPlot([
      { name, colour: 'blue', history: rounds[round - 1].search.history },
      ...(control ? [{ name: 'the control: random recipes', colour: 'soft' as const, history: control.history }] : []),
    ]),
  );
}

function archiveMap(niches: SearchMap['niches'], corner: string, most = Infinity): Html | false {
  const kinds = [...new Set(niches.map(({ kind }) => kind))].slice(0, most);
  const rows = kinds.map((kind) => ({
    name: kind.replaceAll('+', ' + ').replace('select:', 'selection by '),
    values: STRENGTHS.map((_, level) => niches.find((each) => each.kind === kind && each.strength === level)?.flipRate),
  }));
  return rows.length > 0 && matrix({ corner, columns: STRENGTHS, rows, most: 1, format: percent });
}

function archiveCard({ niches }: SearchMap): Html {
  const mixed = niches.filter(({ kind }) => kind.includes('+'));
  const single = niches.filter((niche) => !mixed.includes(niche));
  return card(
    'Map of the archive',
    'search split',
    'The best flip rate of each kind of recipe, by how much of the allowed loss of fidelity it uses. In an empty cell nothing has flipped a sample. Some cells rest on few samples.',
    html`<div class="pair">${archiveMap(single, 'One family')}${archiveMap(mixed, 'The best mixes', MIXES_SHOWN)}</div>`,
  );
}

function collectionCard({ result: { benchmark, control, challenges, unlabelled } }: ReportContent): Html {
  const items: [string, string][] = [
    [
      'Difficulty',
      `${points(benchmark.difficulty ?? 0)} of ${unlabelled ? 'the predictions change' : 'accuracy lost'} under the average challenge`,
    ],
    [
      'Diversity',
      `${benchmark.diversity?.toFixed(2) ?? 'n/a'}, where 0 means that all challenges cause the same failures and 1 that they share none`,
    ],
    [
      'Failure modes',
      `${benchmark.failureModes?.toFixed(1) ?? 'n/a'} effective pairs of ${unlabelled ? 'clean and changed prediction' : 'true and predicted class'}`,
    ],
    [
      'Distinct failures',
      `${count(benchmark.distinctFailures)}, at ${benchmark.queriesPerFailure?.toFixed(1) ?? 'n/a'} search queries each`,
    ],
  ];
  if (control?.challenge) {
    items.push([
      'Against random recipes',
      `The first challenge flips ${flipRateWithInterval(challenges[0])}. The best random recipe, in ${count(control.queries)} queries, flips ${flipRateWithInterval(control.challenge)}. The paired difference is ${percentWithInterval(control.difference)}.`,
    ]);
  }
  return card('The collection as a benchmark', 'held-out', 'How hard and how varied the challenges are.', facts(items));
}

export function searchSection(content: ReportContent): Section | null {
  const { record, result, map } = content;
  if (result.history.length === 0) return null;
  const drawn =
    map.tried.length === MOST_TRIED ? `A draw of ${count(MOST_TRIED)} recipes` : 'Each recipe with a valid change';
  const fidelity = card(
    'Flip rate against fidelity',
    null,
    `${drawn}; larger dots met more samples. Further right, the change is smaller.`,
    fidelityPlot(map.tried, result.challenges, record.run.request.config.search.minFidelity),
  );
  return {
    id: 'search',
    title: 'The search',
    lead: 'Figures from the search split steered the search, and so they flatter it. Quote the held-out ones.',
    body: [
      html`<div class="pair">${fidelity}${progressCard(record, 1)}</div>`,
      map.niches.length > 0 && archiveCard(map),
      result.challenges.length > 0 && collectionCard(content),
    ],
  };
}
