import type { RunConfig } from '../../core/config/schema.js';
import { presetNameOf } from '../../core/recipes/gate.js';
import { shortList } from '../../core/util/format.js';
import { table } from '../../system/terminal.js';

export interface ListedConditions {
  /** As the config states them, or the default. */
  conditions: NonNullable<RunConfig['conditions']>;
  presets: { name: string; summary: string; operators: string[] }[];
  /** What a run would search. `limits` is the widest range that conditions may give a parameter. */
  operators: {
    name: string;
    family: string;
    synthetic: boolean;
    parameters: { name: string; unit: string; min: number; max: number; limits: [number, number] }[];
  }[];
  /** The operators that these conditions leave out. */
  others: string[];
  /** The absolute path of the drawing. */
  drawing: string | null;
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
