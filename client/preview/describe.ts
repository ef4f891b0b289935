import { flipsWithValidShare, notMeasured } from '../../collections/figures.js';
import { presetNameOf } from '../../core/recipes/gate.js';
import { count, percent, percentWithInterval, shortList } from '../../core/util/format.js';
import { directionOf } from '../../report/summary.js';
import { table, warningLines } from '../../system/terminal.js';
import type { ListedConditions } from './conditions.js';
import { stepText } from './steps.js';
import type { TriedRecipe } from './try.js';

export function triedLines(tried: TriedRecipe): string[] {
  const { model, recipe, samples, available, flips, clean, accuracyUnderChange, measured } = tried;
  const drawn =
    samples < available
      ? `a random ${count(samples)} of ${count(available)} samples (--samples)`
      : `all ${count(samples)} samples`;
  const counts = `${count(flips.count)} of ${count(flips.total)} ${clean ? 'right answers turn wrong' : 'predictions change'}`;
  const direction = directionOf(tried);
  return [
    `${model.name} on ${drawn}, with the steps ${recipe.steps.map(stepText).join(' ')}. Intervals are 95%.`,
    `Flip rate ${flipsWithValidShare(tried)}: ${counts}${measured ? '' : `, ${notMeasured(tried)}`}.`,
    clean
      ? `Accuracy ${percentWithInterval(clean)} clean, and ${tried.validShare < 1 ? `at most ${percent(accuracyUnderChange?.value ?? null)}` : percentWithInterval(accuracyUnderChange)} under the change.`
      : 'The samples have no labels, so a flip is a changed prediction.',
    ...(direction ? [direction] : []),
  ];
}

export function describeTried(tried: TriedRecipe): string {
  return [
    `${tried.description}.`,
    `${tried.model.name}: preprocessing, ${tried.model.preprocessing}.`,
    ...warningLines(tried.warnings),
    '',
    ...triedLines(tried),
    ...(tried.drawing ? ['', `The examples are in ${tried.drawing}.`] : []),
  ].join('\n');
}

export function nameOfConditions(conditions: ListedConditions['conditions']): string {
  const preset = presetNameOf(conditions);
  if (preset === null) return 'your own';
  return typeof conditions === 'string' ? preset : `${preset}, with your changes`;
}

export function describeConditions({ conditions, presets, operators, others, drawing }: ListedConditions): string {
  const span = (low: number, high: number): string => (low === high ? String(low) : `${low} to ${high}`);
  const rows = operators.flatMap(({ name, parameters, synthetic }) => {
    const lines = parameters.map((each) => [each.name, span(each.min, each.max), span(...each.limits), each.unit]);
    const operator = synthetic ? `${name} (synthetic)` : name;
    return (lines.length > 0 ? lines : [['', '', '', '']]).map((line, place) => [place === 0 ? operator : '', ...line]);
  });
  return [
    'Presets, for "conditions" in a config or --set conditions=NAME:',
    table(
      presets.map(({ name, summary, operators: own }) => [name, `${own.length} operators`, summary]),
      '  ',
    ),
    '',
    `The conditions in force: ${nameOfConditions(conditions)}.`,
    table([['operator', 'parameter', 'range', 'widest', 'unit'], ...rows], '  '),
    ...(others.length > 0 ? ['', `Left out: ${shortList(others, 100)}.`] : []),
    ...(drawing ? ['', `They are drawn on your samples in ${drawing}.`] : []),
  ].join('\n');
}
