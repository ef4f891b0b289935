import type { Shown } from '../../core/samples/shown.js';
import { type Image, type ImageView, pixelCount } from './image.js';
import { resized } from './preprocess/resize.js';
import { encodePng } from './read/codec.js';

/** A report holds dozens of pictures, so each has the area of the model's input at most, or else this one. */
const SHOWN_PIXELS = 224 * 224;

async function pictureOf(image: Image, view: ImageView): Promise<Shown> {
  const scale = Math.min(1, Math.sqrt(Math.max(SHOWN_PIXELS, pixelCount(view)) / pixelCount(image)));
  const shown = resized(image, Math.ceil(image.width * scale), Math.ceil(image.height * scale), 'bicubic');
  return { picture: { mediaType: 'image/png', base64: (await encodePng(shown)).toString('base64') } };
}

/** Both pictures whole, as they were before the model's crop. */
export function showPictures(clean: Image, changed: Image, view: ImageView): Promise<[Shown, Shown]> {
  return Promise.all([pictureOf(clean, view), pictureOf(changed, view)]);
}
