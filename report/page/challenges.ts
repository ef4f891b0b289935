import { isMeasured } from '../../core/recipes/gate.js';
import type { Target } from '../../core/samples/target.js';
import { groupBy, ranked } from '../../core/util/arrays.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { type Confusion, confusionsOf, countConfusions } from '../../tasks/classes.js';
import { predictionName } from '../../tasks/scores.js';
import type { ReportContent } from '../content.js';
import { type Content, type Html, html } from '../html.js';
import { challengeTable, type ListedChallenge, listedChallenges, measureTable } from '../tables.js';
import { wordsOf } from '../words.js';
import { card, exampleGrid, matrix, rateBar, type Section, table } from './parts.js';

function challengeCard(challenge: ListedChallenge, { result, examples }: ReportContent): Html {
  const words = wordsOf(result);
  const { number, id, description, family, flipRate, interval, validShare, coverage, recipe, targets } = challenge;
  const flips = targets.map(({ flips, flipsWithinSelection }, target) => {
    const counts = `${count(flips?.count ?? 0)} of ${count(flips?.total ?? 0)} ${words.parts ? words.failing : `${words.answers} ${words.flip}`}`;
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
  return html`<article class="card challenge" id="challenge-${number}">
<header><div><h3><span class="soft">${number}.</span> ${description}</h3>
<p class="small"><span class="tag">${family}</span> ${figures.join(' · ')}</p></div>
<div class="rate"><div class="big flip">${isMeasured({ value: validShare }) ? percent(flipRate) : 'not measured'}</div>
<p class="small">${words.flipRate.toLowerCase()} (${isMeasured({ value: validShare }) ? `${percent(interval[0])} to ${percent(interval[1])}` : `at least ${percent(flipRate)}`})</p></div></header>
${typeof shown === 'string' ? html`<p class="notice">${shown}</p>` : exampleGrid(shown)}
<details><summary>Recipe ${id}</summary><pre>${JSON.stringify(recipe)}</pre></details>
</article>`;
}

function overview(challenges: ListedChallenge[], { result }: ReportContent): Html {
  const { head, rows } = challengeTable(result, challenges);
  const linked = rows.map(([place, description, family, rate, ...rest], i): Content[] => {
    const { flipRate, interval } = challenges[i];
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

function challengeCards(challenges: ListedChallenge[], content: ReportContent): Content {
  return [
    challenges.length > 1 && overview(challenges, content),
    challenges.map((each) => challengeCard(each, content)),
  ];
}

export function challengeSection(content: ReportContent): Section | null {
  const { real } = listedChallenges(content.result);
  if (real.length === 0) return null;
  return {
    id: 'challenges',
    title: 'What breaks it',
    lead: `${wordsOf(content.result).definition} The rates are from held-out samples, with 95% intervals. Where not all changes are valid, a rate is a lower bound. The examples are a random draw of each challenge's flips.`,
    body: challengeCards(real, content),
  };
}

export function syntheticSection(content: ReportContent): Section | null {
  const { synthetic } = listedChallenges(content.result);
  if (synthetic.length === 0) return null;
  return {
    id: 'synthetic',
    title: 'Synthetic challenges',
    lead: 'Each of these has a step that nothing makes by accident. They test the model under stress, and say little about its daily use.',
    body: challengeCards(synthetic, content),
  };
}

const CLASSES_SHOWN = 10;

function countsBy(confusions: Confusion[], side: keyof Confusion): [number, number][] {
  const counts = [...groupBy(confusions, (each) => each[side])].map(([key, same]): [number, number] => [
    key,
    same.length,
  ]);
  return ranked(counts, ([, times]) => times);
}

function confusionCard({ name: title, classNames, unlabelled }: Target, failures: Confusion[]): Html {
  const pairs = countConfusions(failures);
  // Going by the commonest pairs keeps the matrix filled where there are a thousand classes.
  const [labels, predictions] = (['label', 'prediction'] as const).map((side) =>
    [...new Set(pairs.map((pair) => pair[side]))].slice(0, CLASSES_SHOWN).sort((a, b) => a - b),
  );
  const [[sink, sunk]] = countsBy(failures, 'prediction');
  const totals = new Map(countsBy(failures, 'label'));
  const cut = classNames.length > CLASSES_SHOWN ? ' Only the classes of the commonest confusions are shown.' : '';
  return card(
    title,
    'held-out',
    `${percent(sunk / failures.length)} of the ${count(failures.length)} flips end up as “${predictionName(classNames, sink)}”.${cut}`,
    matrix({
      corner: unlabelled ? 'Clean prediction ↓ changed to →' : 'True class ↓ taken for →',
      columns: predictions.map((prediction) => predictionName(classNames, prediction)),
      rows: labels.map((label) => ({
        name: classNames[label],
        values: predictions.map(
          (prediction) => pairs.find((pair) => pair.label === label && pair.prediction === prediction)?.count,
        ),
      })),
      totals: labels.map((label) => totals.get(label) ?? 0),
      most: pairs[0].count,
      format: count,
    }),
  );
}

export function confusionSection({ record }: ReportContent): Section | null {
  const collection = record.rounds[0]?.search.collection ?? [];
  const failures = record.originals.map((baseline, target) =>
    collection.flatMap(({ outcomes }) => confusionsOf(outcomes[target], baseline)),
  );
  if (failures.flat().length === 0) return null;
  return {
    id: 'classes',
    title: 'Which classes turn into which',
    lead: 'The flips of all the challenges together. A sample counts once for each challenge that flips it.',
    body: record.originals.map(({ target }, i) => failures[i].length > 0 && confusionCard(target, failures[i])),
  };
}

export function measureSection({ result }: ReportContent): Section | null {
  const measures = measureTable(result);
  if (measures.rows.length === 0) return null;
  const note =
    'Means with 95% intervals. Where a change is invalid or a sample is not selected, the clean sample counts.';
  return {
    id: 'measures',
    title: 'Further figures',
    lead: 'Each model on clean samples, and under the changes that were found against it.',
    body: card('Clean and changed', 'held-out', note, table(measures)),
  };
}
