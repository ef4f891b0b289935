import { UserError } from '../../../../core/util/errors.js';
import { Random } from '../../../../core/util/random.js';
import { statPath } from '../../../../files/bytes.js';
import type { OutsideSuite } from '../../../domain.js';
import type { Image, ImageView } from '../../image.js';
import { placementOf } from '../../preprocess/fit.js';
import { asInput, inputOf } from '../../preprocess/working.js';
import { openCifarC } from './cifar-c.js';
import { openImageNetC } from './imagenet-c.js';
import type { PublishedCorruptions } from './published.js';
import { toImage, toRaster } from './raster.js';
import { isStandardSize } from './setting.js';
import { CORRUPTIONS, corruptImages, corruptionErrors, SEVERITIES } from './suite.js';
import { UNSEEN, UNSEEN_SEVERITIES } from './unseen.js';

const IMAGENET = { classes: 1000, side: 224 };

/** Opens an unpacked copy of CIFAR-10-C, CIFAR-100-C or ImageNet-C. */
export async function openPublishedCorruptions(folder: string): Promise<PublishedCorruptions> {
  if (!(await statPath(folder)).isDirectory()) {
    throw new UserError(`${folder} is a file. Set evaluation.corruptionsFolder to the folder of the unpacked archive.`);
  }
  const files = (await openCifarC(folder)) ?? (await openImageNetC(folder));
  if (files) return files;
  throw new UserError(
    `${folder} holds neither CIFAR-C (fog.npy, labels.npy, ...) nor ImageNet-C (fog/1/n01440764/*.JPEG, ...). ` +
      'Set evaluation.corruptionsFolder to the folder that does, or leave it out to have the corruptions generated.',
  );
}

/**
 * The common corruptions: made here from the user's own images, or read from the published files in `folder`. Our own
 * unseen changes follow them. All are defined on a model's input pixels.
 */
export async function corruptionSuite(view: ImageView, folder: string | undefined): Promise<OutsideSuite<Image>> {
  const published = folder ? await openPublishedCorruptions(folder) : null;
  const cases = CORRUPTIONS.filter(({ name }) => !published || published.names.includes(name));
  const hasAllMain = CORRUPTIONS.every((corruption) => !corruption.main || cases.includes(corruption));
  const scaled = isStandardSize(view) ? 'generated' : 'generated, with lengths scaled to this image size';
  const generated = view.whole ? "generated on whole pictures, before the model's own resize" : scaled;
  const suite: OutsideSuite<Image> = {
    cases: [
      ...cases.map(({ name, main }) => ({ name, main, severities: SEVERITIES.length })),
      ...UNSEEN.map(({ name, resembledBy }) => ({ name, main: false, severities: UNSEEN_SEVERITIES, resembledBy })),
    ],
    source: published ? `published files (${published.kind})` : generated,
    async apply(samples, name, severity) {
      const change = UNSEEN.find((each) => each.name === name)?.change;
      if (change) {
        return samples.map(({ sample, seed }) => {
          const picture = toRaster(inputOf(sample, view));
          return asInput(toImage(change(picture, severity / UNSEEN_SEVERITIES, new Random(seed, name))));
        });
      }
      if (!published) {
        const [images, seeds] = [samples.map(({ sample }) => inputOf(sample, view)), samples.map(({ seed }) => seed)];
        return (await corruptImages(images, name, severity, seeds)).map(asInput);
      }
      const read = await published.read(name, severity, samples, view);
      // ImageNet-C is matched by file name; CIFAR-C by position alone, which only the labels can vouch for.
      const stranger = samples.find(({ label }, i) => /^\d+$/.test(label) && label !== read[i].label);
      if (!stranger || published.kind !== 'cifar-c') return read.map(({ image }) => asInput(image));
      throw new UserError(
        `The label of sample ${stranger.position} differs between data.test and ${folder}. The published files follow ` +
          'the official test set: use that as data.test, in its own order, or leave evaluation.corruptionsFolder out.',
      );
    },
    normalise: (errors, cleanError, classes) =>
      hasAllMain && classes === IMAGENET.classes && view.width === IMAGENET.side && !view.whole
        ? corruptionErrors(errors, cleanError)
        : null,
  };
  if (!view.located) return suite;
  const apply: typeof suite.apply = async (samples, ...how) =>
    (await suite.apply(samples, ...how)).map((image, i) => ({
      ...image,
      placement: placementOf(samples[i].sample, view),
    }));
  return { ...suite, apply };
}
