import type { Shown } from '../../core/samples/shown.js';

export interface Cell {
  shown: Shown;
  caption: string;
  isFlip?: boolean;
}

/** One sample, clean and changed. */
export interface Strip {
  heading?: string;
  cells: Cell[];
}

export interface Drawing {
  title: string;
  lines: string[];
  strips: Strip[];
  /** The pictures have boxes or regions on them, and need more room. */
  isDrawnOn?: boolean;
}
