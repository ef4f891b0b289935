import { ranked } from '../../core/collections.js';
import { count, percent, percentWithInterval } from '../../core/format.js';
import type { Challenge } from '../../core/result.js';
import { predictionName } from '../../core/scores.js';
import { type Failure, failuresOf } from '../benchmark-figures.js';
import type { ReportContent } from '../content.js';
import { type Content, type Html, html } from '../html.js';
import { challengeTable } from '../tables.js';
import { card, exampleGrid, matrix, rateBar, type Section, table } from './parts.js';

function challengeCard(challenge: Challenge, place: number, { result, examples }: ReportContent): Html {
  const { id, description, family, flipRate, interval, validShare, coverage, recipe, targets } = challenge;
  const flips = targets.map(({ flips, flipsWithinSelection }, target) => {
    const counts = `${count(flips?.count ?? 0)} of ${count(flips?.total ?? 0)} right answers flip`;
    const within = recipe.select ? `, ${percentWithInterval(flipsWithinSelection)} of those selected` : '';
    return `${targets.length > 1 ? `${result.models[target].name}: ` : ''}${counts}${within}`;
  });
  const figures = [
    ...flips,
    `${percent(validShare)} of its changes are valid`,
    ...(recipe.select ? [`it selects ${percent(coverage)} of the samples`] : []),
    ...(result.reviews.some((review) => review.challenge === id) ? ['accepted in review'] : []),
  ];
  const shown = examples.get(id) ?? [];
  return html`<article class="card challenge" id="challenge-${place + 1}">
<header><div><h3><span class="soft">${place + 1}.</span> ${description}</h3>
<p class="small"><span class="tag">${family}</span> ${figures.join(' · ')}</p></div>
<div class="rate"><div class="big flip">${percent(flipRate)}</div>
<p class="small">flip rate (${percent(interval[0])} to ${percent(interval[1])})</p></div></header>
${typeof shown === 'string' ? html`<p class="notice">${shown}</p>` : exampleGrid(shown)}
<details><summary>Recipe ${id}</summary><pre>${JSON.stringify(recipe)}</pre></details>
</article>`;
}

function overview({ result }: ReportContent): Html {
  const { head, rows } = challengeTable(result);
  const linked = rows.map(([place, description, family, rate, ...rest], i): Content[] => {
    const { flipRate, interval } = result.challenges[i];
    const bar = rateBar({ value: flipRate, low: interval[0], high: interval[1] });
    return [
      html`<a href="#challenge-${place}">${place}</a>`,
      description,
      family,
      html`<span class="nowrap">${bar}${rate}</span>`,
      ...rest,
    ];
  });
  const note = "In the search's order, which was fixed before any held-out sample was looked at.";
  return card('All challenges', 'held-out', note, table({ head, rows: linked }));
}

export function challengeSection(content: ReportContent): Section | null {
  const { result, record } = content;
  const [first, ...rest] = result.challenges.map((challenge, place) => challengeCard(challenge, place, content));
  if (!first) return null;
  return {
    id: 'challenges',
    title: 'What breaks it',
    lead: `A flip is a sample that is right when clean and wrong after a valid change: one with a fidelity of at least ${record.run.request.config.search.minFidelity}. The rates are from held-out samples, with 95% intervals. The examples are a random draw of each challenge's flips.`,
    body: [first, rest.length > 0 && overview(content), rest],
  };
}

const CLASSES_SHOWN = 10;

function tally<Key>(failures: Failure[], keyOf: (failure: Failure) => Key): [Key, number][] {
  const counts = new Map<Key, number>();
  for (const failure of failures) counts.set(keyOf(failure), (counts.get(keyOf(failure)) ?? 0) + 1);
  return ranked([...counts], ([, times]) => times);
}

function confusionCard(title: string, failures: Failure[], classNames: string[]): Html {
  const pairs = new Map(tally(failures, ({ label, prediction }) => `${label} ${prediction}`));
  // Going by the commonest pairs keeps the matrix filled where there are a thousand classes.
  const [labels, predictions] = [0, 1].map((side) =>
    [...new Set([...pairs.keys()].map((pair) => Number(pair.split(' ')[side])))]
      .slice(0, CLASSES_SHOWN)
      .sort((a, b) => a - b),
  );
  const [[sink, sunk]] = tally(failures, ({ prediction }) => prediction);
  const cut = classNames.length > CLASSES_SHOWN ? ' Only the classes of the commonest confusions are shown.' : '';
  return card(
    title,
    'held-out',
    `${percent(sunk / failures.length)} of the ${count(failures.length)} flips end up as “${predictionName(classNames, sink)}”.${cut}`,
    matrix({
      corner: 'True class ↓ taken for →',
      columns: predictions.map((prediction) => predictionName(classNames, prediction)),
      rows: labels.map((label) => ({
        name: classNames[label],
        values: predictions.map((prediction) => pairs.get(`${label} ${prediction}`)),
      })),
      most: [...pairs.values()][0],
      format: count,
    }),
  );
}

export function confusionSection({ record }: ReportContent): Section | null {
  const failures = (record.rounds[0]?.search.collection ?? []).flatMap((confirmation) =>
    failuresOf(confirmation, record.originals),
  );
  if (failures.length === 0) return null;
  return {
    id: 'classes',
    title: 'Which classes turn into which',
    lead: 'The flips of all the challenges together. A sample counts once for each challenge that flips it.',
    body: record.originals.map(({ target }, place) => {
      const own = failures.filter((failure) => failure.target === place);
      return own.length > 0 && confusionCard(target.name, own, target.classNames);
    }),
  };
}
