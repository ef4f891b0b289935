import { INCIDENTS, isGated } from '../../../core/recipes/gate.js';
import type { Preset, Step } from '../../../core/recipes/operator.js';
import { specOf } from '../../../core/recipes/recipe.js';
import { asSentence } from '../../../core/util/format.js';
import { Random } from '../../../core/util/random.js';
import type { ChangeInput, Operators } from '../../domain.js';
import { plainSpec } from '../../operators.js';
import { columnsOf, mutableFields, type TableRow, type TableView } from '../view.js';
import { type Gate, IMPLAUSIBLE } from './gate.js';
import { INCIDENT_FAMILIES, INCIDENT_KINDS, incidentsOf } from './incidents.js';
import { recordingErrors } from './recording-errors.js';
import { rowFacts } from './row-facts.js';
import type { TableOperator } from './table-operator.js';

const FAMILIES = ['measurement', 'rounding', 'units', 'missing', 'category', ...INCIDENT_FAMILIES];
const KINDS = ['noise', 'shift', 'round', 'unit-slip', 'drop', 'fill', 'swap', ...INCIDENT_KINDS];

function presetOf(summary: string, operators: TableOperator[]): Preset {
  return { summary, operators: Object.fromEntries(operators.map(({ name }) => [name, {}])) };
}

/** A row that comes back as the same object costs no query. */
function withStep(row: TableRow, operator: TableOperator, step: Step, input: ChangeInput<TableRow>): TableRow {
  const { field, partner, name } = operator;
  const cells = operator.change(row, step.parameters, { random: new Random(input.seed, name), donor: input.donor });
  const columns = [...columnsOf(field), ...(partner ? columnsOf(partner) : [])];
  if (!cells || columns.every((column, i) => row[column] === cells[i])) return row;
  const changed = [...row];
  for (const [i, column] of columns.entries()) changed[column] = cells[i];
  return changed;
}

export function tableOperators(view: TableView, loadGate: () => Promise<Gate>): Operators<TableRow> {
  const fields = mutableFields(view);
  const errors = fields.flatMap((field) => recordingErrors(field, view.maxMove));
  const incidents = fields.flatMap((field, place) => incidentsOf(field, fields.slice(place + 1)));
  const operators = [...errors, ...incidents];
  const byName = new Map(operators.map((operator) => [operator.name, operator]));
  const operatorOf = (step: Step): TableOperator =>
    byName.get(step.operator) ?? (specOf(step, operators) as TableOperator);
  const withSteps = (row: TableRow, steps: Step[], input: ChangeInput<TableRow>): TableRow =>
    steps.reduce((changed, step) => withStep(changed, operatorOf(step), step, input), row);
  let gate: Gate | undefined;
  // A row is recorded before it passes through a pipeline, so incidents come last, and the gate does not see them.
  const change: Operators<TableRow>['change'] = async (inputs, steps) => {
    gate ??= await loadGate();
    const judge = gate;
    const [first, last] = [false, true].map((isIncident) =>
      steps.filter((step) => Boolean(operatorOf(step).incident) === isIncident),
    );
    return inputs.map((input) => {
      const recorded = withSteps(input.sample, first, input);
      return { sample: withSteps(recorded, last, input), fidelity: judge(input.sample, recorded) };
    });
  };
  /** A network learns nothing from NaN, and its weights would turn into it. */
  const hasNewGap = (clean: TableRow, changed: TableRow): boolean =>
    !view.fillsMissing &&
    fields.some((field) => {
      const hasMissing = field.kind === 'quantity' ? field.hasMissing : field.options.some((each) => each.isMissing);
      return !hasMissing && columnsOf(field).some((column) => changed[column] === null && clean[column] !== null);
    });
  return {
    // Their ranges keep them within the allowed move, and a broken rule is no reason to weaken the other steps.
    specs: operators.map((operator) => plainSpec({ ...operator, ungated: true })),
    presets: {
      all: presetOf(
        'small errors of recording',
        errors.filter(({ family }) => family !== 'units'),
      ),
      [INCIDENTS]: presetOf('the faults of a data pipeline, one at a time', incidents),
    },
    unusable: [...FAMILIES, ...KINDS.flatMap((kind) => view.fields.map(({ name }) => `${kind}:${name}`))],
    borrows: (step) => operatorOf(step).borrows ?? false,
    change,
    // A slip of a thousand would teach a network nothing but to ignore the column, unless the user says that it happens.
    async apply(inputs, steps) {
      const least = !view.gated || isGated(steps, view.gated) ? IMPLAUSIBLE : 0;
      return (await change(inputs, steps)).map(({ sample, fidelity }, i) =>
        fidelity > least && !hasNewGap(inputs[i].sample, sample) ? sample : inputs[i].sample,
      );
    },
    describe: (steps) => asSentence(steps.map((step) => operatorOf(step).describe(step.parameters))),
    rows: rowFacts(view),
  };
}
