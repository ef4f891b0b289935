import { z } from 'zod';
import type { Placement } from '../../../core/samples/geometry.js';
import type { Feeds } from '../../../core/samples/target.js';
import { clamp } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { memoize } from '../../../core/util/memoize.js';
import { type Image, type ImageView, viewSchema } from '../image.js';
import { wasm } from '../wasm/loops.js';
import { floatsAt, place, reserve, reserveFloats, withWorkspace, write } from '../wasm/workspace.js';

export const ARRAY_TYPES = {
  float32: Float32Array,
  float16: Float32Array,
  float64: Float64Array,
  uint8: Uint8Array,
  int8: Int8Array,
} as const;

/** A model sees `(pixel * scale - mean) / std`. `mean` and `std` follow the model's channel order. */
const encodingSchema = z.object({
  input: z.string(),
  type: z.enum(Object.keys(ARRAY_TYPES) as (keyof typeof ARRAY_TYPES)[]),
  /** `nhw` is a grey picture without a channel axis, and `flat` one row of pixels a picture. */
  layout: z.enum(['nchw', 'nhwc', 'nhw', 'flat']),
  scale: z.number().positive(),
  mean: z.array(z.number()).min(1).max(3),
  std: z.array(z.number().positive()).min(1).max(3),
  channelOrder: z.enum(['rgb', 'bgr']),
  /** A second input that is 1 on the picture and 0 on its padding. A side that is null is the first input's. */
  mask: z.object({ input: z.string(), height: z.number().nullable(), width: z.number().nullable() }).optional(),
});

export const preprocessingSchema = z.object({ view: viewSchema, encoding: encodingSchema });

export type ImageEncoding = z.output<typeof encodingSchema>;
export type Normalisation = Omit<ImageEncoding, 'input' | 'type' | 'layout' | 'mask'>;

/** What each of the 256 levels becomes, in the single-precision steps that NumPy and PyTorch take. */
function levelTable({ scale, mean, std, type }: ImageEncoding, channel: number): Float32Array {
  const [shift, spread] = [Math.fround(mean[channel] ?? mean[0]), Math.fround(std[channel] ?? std[0])];
  return Float32Array.from({ length: 256 }, (_, level) => {
    const value = Math.fround(Math.fround(level * scale) - shift) / spread;
    if (type === 'uint8') return clamp(Math.round(value), 0, 255);
    return type === 'int8' ? clamp(Math.round(value), -128, 127) : value;
  });
}

const levelTables = memoize(
  (encoding: ImageEncoding) => [0, 1, 2].map((channel) => levelTable(encoding, channel)),
  new WeakMap(),
);

export function encodeImages(images: Image[], encoding: ImageEncoding): Feeds {
  const { width, height, channels } = images[0];
  if (images.some((image) => image.width !== width || image.height !== height)) {
    throw new UserError(
      'The input of this model follows the size of each picture, and a batch needs one size. Set "size" on the model.',
    );
  }
  const pixels = width * height;
  const data = new ARRAY_TYPES[encoding.type](images.length * pixels * channels);
  const [channelStride, pixelStride] = encoding.layout === 'nhwc' ? [1, channels] : [pixels, 1];
  const length = pixels * channels;
  withWorkspace(() => {
    const [source, floats] = [reserve(length), reserveFloats(length)];
    const placed = levelTables(encoding).map(place);
    images.forEach((image, n) => {
      write(source, image.data);
      for (let channel = 0; channel < channels; channel++) {
        const from = source + (encoding.channelOrder === 'bgr' ? channels - 1 - channel : channel);
        wasm().lookUpFloats(from, channels, floats + 4 * channel * channelStride, pixelStride, pixels, placed[channel]);
      }
      data.set(floatsAt(floats, length), n * length);
    });
  });
  const shape = {
    nchw: [channels, height, width],
    nhwc: [height, width, channels],
    nhw: [height, width],
    flat: [channels * pixels],
  }[encoding.layout];
  return { [encoding.input]: { data, shape: [images.length, ...shape] } };
}

export function encodeMasks(placements: Placement[], mask: NonNullable<ImageEncoding['mask']>): Feeds {
  const [inputWidth, inputHeight] = placements[0].input;
  const [width, height] = [mask.width ?? inputWidth, mask.height ?? inputHeight];
  const data = new BigInt64Array(placements.length * height * width);
  const across = (x: number): number => clamp(Math.round((x * width) / inputWidth), 0, width);
  const down = (y: number): number => clamp(Math.round((y * height) / inputHeight), 0, height);
  placements.forEach(({ frame: [left, top, frameWidth, frameHeight] }, n) => {
    for (let row = down(top); row < down(top + frameHeight); row++) {
      const start = (n * height + row) * width;
      data.fill(1n, start + across(left), start + across(left + frameWidth));
    }
  });
  return { [mask.input]: { data, shape: [placements.length, height, width] } };
}

function describeResizing({ width, height, resize, letterbox, keepRatio, interpolation }: ImageView): string {
  if (keepRatio) return `shorter side to ${width}, longer to ${keepRatio.longest} at most, ${interpolation}`;
  if (letterbox) return `letterboxed at the ${letterbox.place} on level ${letterbox.fill}, ${interpolation}`;
  if (resize === 'none') return 'centre crop';
  if (typeof resize === 'number') return `shorter side to ${resize}, centre crop, ${interpolation}`;
  const crop = resize[0] > height || resize[1] > width ? ', centre crop' : '';
  return `stretched to ${resize[1]}x${resize[0]}${crop}, ${interpolation}`;
}

export function describeImageInput(view: ImageView, encoding: ImageEncoding): string {
  const { width, height, whole, working } = view;
  if (whole && working) return `whole RGB pictures, reduced only where the shorter side is over ${working}`;
  const numbers = (values: number[]): string => values.map((value) => Number(value.toPrecision(6))).join(', ');
  const colour = view.channels === 1 ? 'grey' : encoding.channelOrder.toUpperCase();
  const scale = encoding.scale < 1 ? `1/${numbers([1 / encoding.scale])}` : numbers([encoding.scale]);
  return (
    `${view.keepRatio ? 'free size' : `${width}x${height}`} ${colour} ${encoding.layout.toUpperCase()}, scale ${scale}, mean [${numbers(encoding.mean)}], ` +
    `std [${numbers(encoding.std)}]; ${view.resizeAll ? 'all' : 'other'} sizes: ${describeResizing(view)}`
  );
}
