// The pages of the operators for text, tables, graphs and agents' tasks.

import { CHANGES } from '../../agents/own-tasks/changes/index.js';
import type { OperatorSpec, ParameterSpec } from '../../core/recipes/operator.js';
import { groupBy, uniqueBy } from '../../core/util/arrays.js';
import { graphOperators } from '../../domains/graph/change/operators.js';
import { searchOptions as graphOptions } from '../../domains/graph/options.js';
import { incidentsOf } from '../../domains/table/change/incidents.js';
import { recordingErrors } from '../../domains/table/change/recording-errors.js';
import { searchOptions as tableOptions } from '../../domains/table/options.js';
import type { Field } from '../../domains/table/view.js';
import { textOperators } from '../../domains/text/change/index.js';
import { WORD_PARAMETERS } from '../../domains/text/change/recipes.js';
import { ruleOptions, type TextRules } from '../../domains/text/view.js';
import { AGENT_NOTES, GRAPH_NOTES, TABLE_NOTES, TEXT_NOTES } from './domain-operator-notes.js';
import { code, pageOf, parameterName, tableOf } from './markdown.js';
import { noteIn } from './operator-notes.js';

type Listed = Pick<OperatorSpec, 'name' | 'family' | 'parameters'>;

const PARAMETERS =
  'Strengths are in bold. [Conditions](../conditions.md) may narrow the range of any parameter, and `search.exclude` takes the names of operators and families.';

/** Listing the operators loads nothing. */
function unused(): never {
  throw new Error('The reference has no model and no data.');
}

function parameterText({ name, unit, min, max, weakest }: ParameterSpec): string {
  return `${parameterName({ name, weakest })} ${min} to ${max} (${unit})`;
}

const HEAD = ['Family', 'Operator', 'Change', 'Parameters'];

function operatorRows(operators: Listed[], notes: Record<string, string>): string[][] {
  return [...groupBy(operators, ({ family }) => family)].flatMap(([family, own]) =>
    own.map(({ name, parameters }) => [
      code(family),
      code(name),
      noteIn(notes, name),
      parameters.map(parameterText).join('; '),
    ]),
  );
}

function operatorTable(operators: Listed[], notes: Record<string, string>): string {
  return tableOf(HEAD, operatorRows(operators, notes));
}

export function textOperatorsPage(): string {
  const model = { source: '', stored: { main: '', files: {} } };
  const rules: TextRules = {
    ...ruleOptions.parse({}),
    cased: true,
    similarity: model,
    paraphrase: [{ prompt: '', graphs: [] }],
    writing: { masked: model, writer: { agent: '' } },
  };
  const { specs } = textOperators(rules, { put: unused, bytes: unused, storeModel: unused, open: unused });
  const isOnWords = ({ parameters }: Listed): boolean => parameters === WORD_PARAMETERS;
  return pageOf('Text operators', [
    'The default conditions, `everyday`, have all of these but the family `look-alike`, which `conditions: all` adds. ' +
      'The family `case` is left out for a model that lower-cases its input. [Text](../text.md) is the guide.',
    'The operators that replace single words spare negations, numbers, names and addresses. A typo keeps the first letter, ' +
      'and never makes another word. At most two things are pasted around a text at once.',
    PARAMETERS,
    '## Single words',
    `Each has the same parameters: ${WORD_PARAMETERS.map(parameterText).join('; ')}.`,
    tableOf(
      HEAD.slice(0, -1),
      operatorRows(specs.filter(isOnWords), TEXT_NOTES).map((row) => row.slice(0, -1)),
    ),
    '## Whole texts',
    operatorTable(
      specs.filter((spec) => !isOnWords(spec)),
      TEXT_NOTES,
    ),
  ]);
}

/** Columns to which, between them, every operator applies. */
function fieldsOfEachKind(): Field[] {
  const figures = { min: 0, max: 9, mean: 5, median: 5, sd: 2, decimals: 0 };
  const options = ['a', 'b', 'c'].map((name) => ({ name, cells: [name], isMissing: false }));
  return [
    { ...figures, kind: 'quantity', name: 'weight', mutable: true, column: 0, hasMissing: true, unit: 'kg' },
    { kind: 'choice', name: 'place', mutable: true, columns: [1], options },
  ];
}

export function tableOperatorsPage(): string {
  const fields = fieldsOfEachKind();
  const { maxMove } = tableOptions.parse({});
  const kinds = (operators: Listed[]): Listed[] =>
    uniqueBy(
      operators.map((operator) => ({ ...operator, name: operator.name.split(':')[0] })),
      ({ name }) => name,
    );
  return pageOf('Table operators', [
    'Each column has its own operators, named as in `shift:age`. Tables take no operators of your own. [Tables](../tables.md) is the guide.',
    `${PARAMETERS} A range that picks a value of a category depends on the column, and is shown for three values.`,
    '## Errors of recording',
    `These are the default conditions, \`all\`. The ranges in standard deviations grow with \`search.maxMove\`, which is ${maxMove} here.`,
    operatorTable(kinds(fields.flatMap((field) => recordingErrors(field, maxMove))), TABLE_NOTES),
    '## Incidents',
    'These are the [faults of a pipeline](tables.md#incidents), and the preset `incidents`.',
    operatorTable(kinds(fields.flatMap((field) => incidentsOf(field, fields))), TABLE_NOTES),
  ]);
}

export function graphOperatorsPage(): string {
  const edgesPerNode = graphOptions.parse({}).maxInjectedEdges;
  const { specs } = graphOperators({ edges: 1, features: 1, nodes: 1, edgesPerNode }, unused);
  return pageOf('Graph operators', [
    'An operator is in use where [the budget](graphs.md#budget-and-fidelity) allows its kind of change. Its victims are test nodes, ' +
      'which its parameters choose by margin and by degree. [Graphs](../graphs.md) is the guide.',
    PARAMETERS,
    operatorTable(specs, GRAPH_NOTES),
  ]);
}

export function agentOperatorsPage(): string {
  return pageOf("Changes to an agent's tasks", [
    'These apply to [tasks of your own](../own-tasks.md). `new-values` needs a template, `reword` needs a writer, and the changes to tools need tools. ' +
      'Strengths are in bold, and `search.exclude` takes the names of changes and families.',
    operatorTable(CHANGES, AGENT_NOTES),
  ]);
}
