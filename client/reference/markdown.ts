import type { ParameterSpec } from '../../core/recipes/operator.js';

const rowOf = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;

export const code = (text: unknown): string => `\`${text}\``;

export function tableOf(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map(rowOf).join('\n');
}

export function pageOf(title: string, blocks: string[]): string {
  const origin = '<!-- "npm run reference" writes this page from client/reference/. -->';
  return `${[`# ${title}`, origin, ...blocks].join('\n\n')}\n`;
}

/** A parameter's name, in bold if it is a strength. */
export const parameterName = ({ name, weakest }: Pick<ParameterSpec, 'name' | 'weakest'>): string =>
  weakest === undefined ? code(name) : `**${code(name)}**`;
