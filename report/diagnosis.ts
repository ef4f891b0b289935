import type { Diagnosis, RowSlice } from '../core/result/diagnosis.js';
import type { RunResult } from '../core/result/schema.js';
import { count, percent, percentWithInterval, shortList } from '../core/util/format.js';
import type { RunRecord } from './record.js';
import { verdictModel } from './summary.js';
import { type Table, tableOf, withoutEmptyColumns } from './tables.js';
import { inSentence, wordsOf } from './words.js';

const COLUMNS_NAMED = 3;

/** What is stored, less what rests on a challenge that a person has rejected since. */
export function diagnosisOf({ models, reviews }: RunRecord, place: number): Diagnosis | undefined {
  const stored = models[place].diagnosis;
  if (!stored) return undefined;
  const { queries: _queries, ...diagnosis } = stored;
  const rejected = reviews.filter(({ decision }) => decision === 'reject').map(({ challenge }) => challenge);
  return { ...diagnosis, exposedSlices: stored.exposedSlices.filter(({ challenge }) => !rejected.includes(challenge)) };
}

export interface DiagnosisTable extends Table {
  title: string;
  note: string;
}

const SLICE_COLUMNS = {
  Rows: ({ description }: RowSlice) => description,
  Share: ({ share }: RowSlice) => percent(share.value),
};

/** Those that have rows, for the model that the verdict leads with. */
export function diagnosisTables(result: RunResult): DiagnosisTable[] {
  const diagnosis = verdictModel(result)?.diagnosis;
  if (!diagnosis) return [];
  const { columns, weakSlices, exposedSlices, populationShift: shift, smallestChanges: smallest } = diagnosis;
  const { flipRate } = wordsOf(result);
  const tables: DiagnosisTable[] = [
    {
      title: 'Columns by harm',
      note: 'Each under its worst incident that raises no error, with every row hit. Fewer rows flip in proportion.',
      ...withoutEmptyColumns(
        tableOf(columns, {
          Column: ({ column }) => column,
          'Worst incident': ({ description }) => description,
          [flipRate]: ({ flips }) => percentWithInterval(flips),
          Accuracy: ({ accuracy }) => percent(accuracy?.value ?? null),
          'Breaks at': ({ breakingShare }) => (breakingShare === null ? 'never' : `${percent(breakingShare)} of rows`),
        }),
      ),
    },
    {
      title: 'Weak slices',
      note: "Clean rows with more errors than the model's confidence predicts, or than one fixed answer would make.",
      ...tableOf(weakSlices, {
        ...SLICE_COLUMNS,
        Wrong: ({ inside }) => percentWithInterval(inside),
        'To be expected': ({ expected }) => percent(expected),
        Elsewhere: ({ outside }) => percent(outside.value),
      }),
    },
    {
      title: 'Where the flips gather',
      note: 'Rows that a challenge flips more often than other rows of their confidence.',
      ...tableOf(exposedSlices, {
        ...SLICE_COLUMNS,
        Change: ({ change }) => change,
        [flipRate]: ({ inside }) => percentWithInterval(inside),
        Elsewhere: ({ outside }) => percent(outside.value),
      }),
    },
    {
      title: 'If the population shifts',
      note: `The hardest rows are those with ${shift?.description}. The first line is their share in the data.`,
      ...tableOf(shift?.points ?? [], {
        'Their share': ({ share }) => percent(share),
        'Rows right': ({ accuracy }) => percentWithInterval(accuracy),
      }),
    },
    {
      title: 'The smallest changes that flip a row',
      note: 'A fair draw. Each has the fewest columns that were found to do it, and then the least move.',
      ...tableOf(smallest?.examples ?? [], {
        Row: ({ row }) => row,
        Change: ({ change }) => change,
        Answer: ({ from, to }) => `${from} → ${to}`,
      }),
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

function incidentSentences({ columns, incidents }: Diagnosis, result: RunResult): string[] {
  const harmful = columns.filter(({ flips }) => flips.count > 0).slice(0, COLUMNS_NAMED);
  const named = harmful.map(({ column, flips }) => `${column} (${percent(flips.value)})`);
  const refused = incidents.filter((each) => each.refused).map(({ operator }) => operator);
  const { flips, answers } = wordsOf(result);
  const isJudged = result.conditions?.operators.some(({ name }) => name === harmful[0]?.operator);
  const advice = isJudged ? '' : ' Incidents count towards a verdict only with --set conditions=incidents.';
  return [
    ...(named.length > 0
      ? [
          `An incident in one column silently ${flips} the most ${answers} in ${named.join(', ')}; the worst is to ${inSentence(harmful[0].description)}.${advice}`,
        ]
      : []),
    ...(refused.length > 0 ? [`The model raises an error or gives NaN under ${shortList(refused, 4)}.`] : []),
  ];
}

export function diagnosisVerdict(result: RunResult): string[] {
  const diagnosis = verdictModel(result)?.diagnosis;
  if (!diagnosis) return [];
  const { weakSlices, smallestChanges: smallest } = diagnosis;
  const weak = weakSlices.map(
    ({ description, share, inside, outside }) =>
      `A weak slice: of the rows with ${description} (${percent(share.value)} of all), ${percentWithInterval(inside)} are wrong, against ${percent(outside.value)} elsewhere.`,
  );
  const mostly = smallest?.columns[0] ? `, most often in ${smallest.columns[0].column}` : '';
  return [
    ...incidentSentences(diagnosis, result),
    ...(weak.length > 0 || result.unlabelled ? weak : ['No weak slice of the rows was confirmed.']),
    ...(smallest
      ? [
          `Of ${count(smallest.flips.total)} held-out rows, a small change of its own ${wordsOf(result).flips} ${percentWithInterval(smallest.flips)}${mostly}; one column is enough for ${percent(smallest.oneColumn.value)}.`,
        ]
      : []),
  ];
}
