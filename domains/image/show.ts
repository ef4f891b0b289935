import type { Overlay, Shown } from '../../core/samples/shown.js';
import { type Image, type ImageView, pixelCount } from './image.js';
import { pngWithOverlay } from './overlay.js';
import { resized } from './preprocess/resize.js';
import { encodePng } from './read/codec.js';

/** A report holds dozens of pictures, so each has the area of the model's input at most, or else this one. */
const SHOWN_PIXELS = 224 * 224;
/** Room for boxes and their captions. */
const DRAWN_PIXELS = 400 * 300;

async function pictureOf(image: Image, view: ImageView, overlay?: Overlay): Promise<Shown> {
  const fitting = Math.sqrt((overlay ? DRAWN_PIXELS : Math.max(SHOWN_PIXELS, pixelCount(view))) / pixelCount(image));
  const scale = overlay ? fitting : Math.min(1, fitting);
  const shown = resized(image, Math.ceil(image.width * scale), Math.ceil(image.height * scale), 'bicubic');
  const png = await (overlay ? pngWithOverlay(shown, overlay) : encodePng(shown));
  return { picture: { mediaType: 'image/png', base64: png.toString('base64') } };
}

/** Both pictures whole, as they were before the model's crop. */
export function showPictures(
  clean: Image,
  changed: Image,
  view: ImageView,
  overlays?: [Overlay, Overlay],
): Promise<[Shown, Shown]> {
  return Promise.all([pictureOf(clean, view, overlays?.[0]), pictureOf(changed, view, overlays?.[1])]);
}
