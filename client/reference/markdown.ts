const rowOf = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;

export const code = (text: unknown): string => `\`${text}\``;

export function tableOf(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map(rowOf).join('\n');
}

export function pageOf(title: string, blocks: string[]): string {
  const origin = '<!-- "npm run reference" writes this page from client/reference/. -->';
  return `${[`# ${title}`, origin, ...blocks].join('\n\n')}\n`;
}
