/** A magnitude as people say it: whole from 10 up, two significant digits below. */
export function figure(value: number): string {
  const size = Math.abs(value);
  return String(size >= 10 ? Math.round(size) : Number(Number(size.toPrecision(2)).toFixed(3)));
}

export const percent = (value: number): string => `${figure(value)}%`;

export const degrees = (angle: number): string => `${bySign(angle, '-', '')}${figure(angle)}°`;

export const ofSide = (value: number): string => `${percent(value)} of the side`;

export const bySign = (value: number, negative: string, positive: string): string => (value < 0 ? negative : positive);

export function listed(phrases: string[]): string {
  return phrases.length < 2 ? phrases.join('') : `${phrases.slice(0, -1).join(', ')} and ${phrases.at(-1)}`;
}

/** Names the third of the frame in which a point lies; `x` and `y` are percentages from the top left. */
export function place(x: number, y: number): string {
  const third = (value: number, low: string, high: string): string => (value < 33 ? low : value > 67 ? high : '');
  return `${third(y, 'top', 'bottom')} ${third(x, 'left', 'right')}`.trim() || 'centre';
}
