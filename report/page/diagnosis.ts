import { groupBy } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { diagnosisTables } from '../diagnosis.js';
import { verdictModel } from '../summary.js';
import { card, matrix, type Section, table } from './parts.js';

export function diagnosisSection({ result }: ReportContent): Section | null {
  const diagnosis = verdictModel(result)?.diagnosis;
  if (!diagnosis) return null;
  const kindOf = ({ operator }: { operator: string }): string => operator.split(':')[0];
  const silent = diagnosis.incidents.filter(({ refused }) => !refused);
  const kinds = [...groupBy(silent, kindOf).keys()];
  const rows = diagnosis.columns.map(({ column }) => ({
    name: column,
    values: kinds.map((kind) => silent.find((each) => each.columns[0] === column && kindOf(each) === kind)?.flipRate),
  }));
  const most = Math.max(0.01, ...silent.map(({ flipRate }) => flipRate));
  const each =
    rows.length > 0 &&
    card(
      'Each incident',
      'search split',
      'With every row hit. An exchange is with the next column of the same type. A cell is empty where the incident does not apply, or the model refuses its rows.',
      matrix({ corner: 'Column', columns: kinds, rows, most, format: percent }),
    );
  const cards = diagnosisTables(result).map((own) => card(own.title, 'held-out', own.note, table(own)));
  return {
    id: 'diagnosis',
    title: 'Columns and rows',
    lead: 'What a fault in a data pipeline would do, and which rows are weak. Each incident and rule was chosen on the search split.',
    body: [cards[0], each, cards.slice(1)],
  };
}
