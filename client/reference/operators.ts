import type { OperatorSpec, Preset } from '../../core/recipes/operator.js';
import { groupBy } from '../../core/util/arrays.js';
import { BUILT_IN } from '../../domains/image/change/operators/index.js';
import { imagePresets } from '../../domains/image/change/operators/presets.js';
import { code, pageOf, parameterName, tableOf } from './markdown.js';
import { noteIn, OPERATOR_NOTES, PRESET_REASONS } from './operator-notes.js';

function parameterRows({ name, parameters }: OperatorSpec): string[][] {
  return parameters.map(({ name: parameter, weakest, unit, min, max, limits }, place) => [
    place === 0 ? code(name) : '',
    parameterName({ name: parameter, weakest }),
    unit,
    `${min} to ${max}`,
    limits?.join(' to ') ?? '',
  ]);
}

function familySection(family: string, operators: OperatorSpec[]): string[] {
  const rows = operators.map(({ name, synthetic, resembles }) => [
    code(name) + (synthetic ? ' (synthetic)' : ''),
    noteIn(OPERATOR_NOTES, name),
    resembles.join(', '),
  ]);
  return [
    `## ${family}`,
    tableOf(['Operator', 'Change', 'Resembles'], rows),
    tableOf(['Operator', 'Parameter', 'Unit', 'Own range', 'Widest range'], operators.flatMap(parameterRows)),
  ];
}

export function operatorsPage(): string {
  return pageOf('Image operators', [
    `There are ${BUILT_IN.length} operators for images. [Image changes](image-changes.md) says how they are applied and how some are made. ` +
      'Other pages have the operators for [text](text-operators.md), [tables](table-operators.md), [graphs](graph-operators.md) and ' +
      "[agents' tasks](agent-operators.md).",
    'Strengths are in bold: each has a value at which it changes next to nothing, and the change grows steadily away from it. ' +
      "A parameter's own range is that of any preset that does not name the parameter. Conditions may give it any range within " +
      'the widest one; where that is blank, it is the own range. Angles run clockwise from the horizontal.',
    'A synthetic operator makes a change that no camera, scene or upload makes. "Resembles" lists the ' +
      '[common corruptions](corruptions.md) that count as seen once a model has trained on the operator.',
    ...[...groupBy(BUILT_IN, ({ family }) => family)].flatMap(([family, own]) => familySection(family, own)),
  ]);
}

function presetSection(name: string, { summary, operators }: Preset): string[] {
  const opening = [`## ${name}`, `This is ${name === 'all' ? '' : 'for '}${summary}.`];
  if (name === 'all') {
    const others = BUILT_IN.filter((each) => !(each.name in operators)).map((each) => code(each.name));
    const text =
      `It has every operator at its own range, but for ${others.join(', ')}, and draws weather as flat shapes. Its ranges go ` +
      'beyond what cameras do, so use it to probe a model or to harden one, and another preset to sign one off. Stored runs ' +
      'and schedules that have no conditions keep this space.';
    return [...opening, text];
  }
  const rows = Object.entries(operators).map(([operator, ranges]) => [
    code(operator),
    Object.entries(ranges)
      .map(([parameter, range]) => `${code(parameter)} ${[range].flat().join(' to ')}`)
      .join(', '),
    noteIn(PRESET_REASONS[name], operator),
  ]);
  return [...opening, tableOf(['Operator', 'Ranges', 'Reason'], rows)];
}

export function presetsPage(): string {
  return pageOf('Presets of conditions for images', [
    'A preset is a set of [operators](operators.md) with ranges, in their units. Name one in `conditions`, or ' +
      '[extend it](../conditions.md). `everyday` is the default. It has no rain or snow, since most photos are not taken in them.',
    'The ranges are estimates from the causes below, not measurements of any one camera. If you know your own, state them. ' +
      'Each stops where one operator alone still leaves a picture labelable, as judged by a model on contact sheets at 224 px ' +
      'and at 32 px. Where colour or fine print decides the label, narrow the ranges.',
    'Blur is a share of the side, so it does little to a picture of 32 px. Colour operators are left out for a model that takes ' +
      'grey images. For documents, set `border: edge` or `border: white`, since the default shows a mirror image of the print ' +
      'beside a tilted page.',
    ...Object.entries(imagePresets([])).flatMap(([name, preset]) => presetSection(name, preset)),
  ]);
}
