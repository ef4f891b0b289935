import type { Random } from '../../../../core/util/random.js';
import type { ImageShape } from '../../image.js';
import type { Raster, Size } from './raster.js';

type BySeverity<T> = readonly [T, T, T, T, T];

/** The benchmark's parameters for severities 1 to 5, at 32 px (`small`) and 224 px (`large`). */
export interface Table<T> {
  small: BySeverity<T>;
  large: BySeverity<T>;
}

interface Sizing {
  tier: keyof Table<unknown>;
  /** What the table's lengths are multiplied by: 1 at 32 px and at 224 px. */
  scale: number;
  /** The picture's size divided by `scale`. Textures are drawn at this size, then stretched over the picture. */
  canvas: Size;
}

interface Setting extends Sizing {
  severity: number;
  random: Random;
}

export type Corrupt = (picture: Raster, setting: Setting) => Raster | Promise<Raster>;

const TABLE_SIDE = { small: 32, large: 224 };
const LARGEST_SMALL_SIDE = 64;

export function sizingOf({ width, height }: Size): Sizing {
  const side = Math.sqrt(width * height);
  const tier = side <= LARGEST_SMALL_SIDE ? 'small' : 'large';
  const scale = side / TABLE_SIDE[tier];
  const unscaled = (length: number): number => Math.max(1, Math.round(length / scale));
  return { tier, scale, canvas: { width: unscaled(width), height: unscaled(height) } };
}

/** Whether the benchmark defines its corruptions for this shape. Only then do figures compare with published ones. */
export function isStandardSize({ width, height, channels }: ImageShape): boolean {
  return channels === 3 && width === height && Object.values(TABLE_SIDE).includes(width);
}

/** A corruption from its table, and the rule that applies one entry of it. */
export function fromTable<const T>(
  table: Table<T>,
  rule: (picture: Raster, parameters: T, setting: Setting) => Raster | Promise<Raster>,
): Corrupt {
  return (picture, setting) => rule(picture, table[setting.tier][setting.severity - 1], setting);
}
