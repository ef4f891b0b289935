/** Control characters in users' names must not reach the terminal as commands. */
export function plain(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '?');
}

export function log(line: string): void {
  console.error(plain(line));
}

export function print(text: string): void {
  console.log(plain(text));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Prints `value` as one JSON document, or as `describe` words it. */
export function output<T>(flags: { json?: boolean }, value: T, describe: (value: T) => string): void {
  if (flags.json) printJson(value);
  else print(describe(value));
}

export function table(rows: string[][], indent = ''): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(widths[column]))
          .join('  ')
          .trimEnd(),
    )
    .join('\n');
}

export function warningLines(warnings: string[]): string[] {
  return [...new Set(warnings)].map((text) => `Warning: ${text}`);
}
