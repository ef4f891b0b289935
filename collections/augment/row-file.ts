import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { csvText, FORMULA } from '../../files/tables/csv.js';

export type Row = (string | number | null | string[])[];

const ROWS_AT_ONCE = 1000;

/** Whether CSV would need a mark before this text, to keep a spreadsheet from running it. A trainer would read the mark too. */
export const needsMark = (text: string): boolean => FORMULA.test(text) && String(Number(text)) !== text;

/** A CSV file or, by its name, JSON lines. Only those take a list as a cell. */
export class RowFile {
  private pending: Row[] = [];

  constructor(
    private readonly folder: string,
    readonly name: string,
    private readonly columns: string[],
    hasHeader = true,
  ) {
    if (hasHeader && name.endsWith('.csv')) this.pending.push(columns);
  }

  async add(row: Row): Promise<undefined> {
    if (this.pending.push(row) >= ROWS_AT_ONCE) await this.flush();
  }

  async flush(): Promise<void> {
    const rows = this.pending.splice(0);
    const lineOf = (row: Row): string =>
      JSON.stringify(Object.fromEntries(this.columns.map((name, i) => [name, row[i]])));
    // A trainer's reader would take a byte-order mark for a part of a cell.
    const text = this.name.endsWith('.csv')
      ? csvText(rows as Parameters<typeof csvText>[0]).replace(/^\ufeff/, '')
      : rows.map((row) => `${lineOf(row)}\n`).join('');
    await appendFile(join(this.folder, this.name), text);
  }
}
