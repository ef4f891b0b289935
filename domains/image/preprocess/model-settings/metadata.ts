import { modelOptions } from '../../options.js';
import type { Settings } from './settings.js';

/** What an ONNX file's metadata says. Ultralytics writes `imgsz` as `[224, 224]`, and feeds all its classifiers alike. */
export function metadataSettings({ imgsz = '', author, task }: Record<string, string> = {}): Settings | null {
  const sides = imgsz.match(/\d+/g)?.map(Number) ?? [];
  const { data: size } = modelOptions.shape.size.safeParse(sides.length === 1 ? sides[0] : sides);
  if (!size) return null;
  if (author !== 'Ultralytics' || task !== 'classify') return { size };
  const resize = new Set(sides).size === 1 ? sides[0] : size;
  return { size, resize, interpolation: 'bilinear', scale: 1 / 255, mean: 0, std: 1, channelOrder: 'rgb' };
}
