import type { RunConfig } from '../../../../core/config/schema.js';
import { isHeldOut, sampleKey } from '../../../../core/samples/target.js';
import { range, ranked } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { percent } from '../../../../core/util/format.js';
import { deriveSeed } from '../../../../core/util/random.js';
import { charsetOf } from '../../../../files/charset.js';
import { readClassNames } from '../../../../files/class-names.js';
import { nearChanceLimit } from '../../../../tasks/classification/label-fit.js';
import { mapLabels } from '../../../../tasks/label-mapping.js';
import { WITHHELD } from '../../../../tasks/labels.js';
import type { Resources, Source, SourceRecord } from '../../../domain.js';
import type { ImageView } from '../../image.js';
import { SETTINGS_FILES } from '../../preprocess/model-settings/index.js';
import { openImages } from '../../read/index.js';
import { type LabelledImage, LatentEditor, NAMES, priorDraw } from './editor.js';
import { type LatentSpace, principalSpace, priorSpace } from './latent-space.js';
import { Encoder, Generator, type PixelRange } from './networks.js';
import type { GenerativeOptions } from './options.js';
import { fitOracle } from './oracle.js';
import type { GenerativeSetup } from './setup.js';

/** About half of these are search samples. */
const RECORDS_DRAWN = 1000;
const CHECKED_SAMPLES = 64;
const RANGE_DRAWS = 8;
/** The length of a standard normal vector exceeds the root of its size by this much three times in a thousand. */
const BOUND_MARGIN = 2;

/** A fair draw of the search split. Held-out samples shape nothing. */
async function drawSearchSamples(
  sources: Source<ImageView>[],
  view: ImageView,
  splitSeed: number,
): Promise<LabelledImage[]> {
  const drawn = (records: SourceRecord<ImageView>[]): SourceRecord<ImageView>[] =>
    ranked(records, ({ position }) => deriveSeed('latent', position)).slice(0, RECORDS_DRAWN);
  let records: SourceRecord<ImageView>[] = [];
  for (const source of sources) {
    for await (const record of source.records())
      if (records.push(record) === 2 * RECORDS_DRAWN) records = drawn(records);
  }
  const { width, height, channels } = view;
  const images: LabelledImage[] = [];
  for (const { label, load } of drawn(records)) {
    // Whether -1 is a class is known only once the oracle has run.
    if (label === WITHHELD) continue;
    const loaded = await load(view);
    if ('unreadable' in loaded) continue;
    const seed = sampleKey(loaded.contentHash);
    if (!isHeldOut(seed, splitSeed))
      images.push({ sample: { width, height, channels, data: loaded.bytes }, label, seed });
  }
  if (images.length > 1) return images;
  throw new UserError('data.test has too few readable samples to set a generator up on. Pass more samples.');
}

async function rangeOf(generator: Generator): Promise<PixelRange> {
  let [least, most] = [0, 0];
  for (const seed of range(RANGE_DRAWS)) {
    for (const value of (await generator.values(priorDraw(generator.latentSize, seed), 0)).values) {
      [least, most] = [Math.min(least, value), Math.max(most, value)];
    }
  }
  return most > 16 ? 'bytes' : least < -0.5 ? 'signed' : 'unit';
}

function spaceOf(codes: Float32Array[], size: number, axes: number): LatentSpace {
  if (codes[0].length !== size) {
    throw new UserError(
      `${NAMES.encoder} gives codes of ${codes[0].length} numbers, and the generator takes ${size}. Export the encoder with the code's mean as its first output.`,
    );
  }
  const space = principalSpace(codes, axes);
  if (space.axes.length > 0) return space;
  throw new UserError(
    `${NAMES.encoder} gives the same code, or NaN, for every picture. Check its export and search.generative.pixels.`,
  );
}

/** A generator whose plain pictures the oracle does not know would leave the search nothing valid. */
async function checkRecognised(editor: LatentEditor, images: LabelledImage[], classes: number): Promise<void> {
  const checked = images.slice(0, CHECKED_SAMPLES);
  let known = 0;
  for (const image of checked) known += Number((await editor.redraw(image, (from) => from.map(() => 0))).fidelity > 0);
  if (known / checked.length >= nearChanceLimit(classes)) return;
  throw new UserError(
    `${NAMES.referee} sees the intended class in ${percent(known / checked.length)} of the generator's pictures, before any move. Check ` +
      `that both number the classes alike, and search.generative.pixels (now ${editor.setup.pixels}) and bound (${editor.setup.bound}).`,
  );
}

/** Stores the generative models, tries them on the data, and finds the latent axes to search along. */
export async function fitGenerative(
  options: GenerativeOptions,
  config: RunConfig,
  view: ImageView,
  resources: Resources,
): Promise<GenerativeSetup> {
  const { data } = config;
  if (config.models.some(({ path }) => path === options.referee)) {
    throw new UserError(
      'The referee is also a model under test, so it would reject all its own failures. Name another classifier.',
    );
  }
  const stored = {
    generator: await resources.storeModel(options.generator),
    encoder: options.encoder ? await resources.storeModel(options.encoder) : null,
    referee: await resources.storeModel(options.referee, SETTINGS_FILES),
  };
  const generator = new Generator(await resources.open(stored.generator, NAMES.generator));
  const encoder = stored.encoder && new Encoder(await resources.open(stored.encoder, NAMES.encoder));
  if (!encoder && !generator.isConditional) {
    throw new UserError(
      `${NAMES.generator} takes no class, so nothing says what its pictures show. Add search.generative.encoder, or use a class-conditional generator.`,
    );
  }
  const pixels = options.pixels ?? (await rangeOf(generator));

  const sources = await Promise.all(data.test.map((path) => openImages(path, data)));
  const training = await Promise.all((config.harden ? data.train : []).map((path) => openImages(path, data, 'train')));
  if (data.labelled === false || sources.some(({ labels }) => labels.every((label) => label === WITHHELD))) {
    throw new UserError(
      'search.generative needs labels, which its referee checks. Pass labelled data, or leave it out.',
    );
  }
  const drawn = await drawSearchSamples(sources, view, data.splitSeed);
  const modelClassNames =
    typeof data.labels === 'string' ? await readClassNames(data.labels, charsetOf(data)) : data.labels;
  const labels = [...sources, ...training].flatMap((source) => source.labels);
  let [classOf, classes]: [Record<string, number>, number] = [{}, 0];
  const oracle = await fitOracle(
    { model: await resources.open(stored.referee, NAMES.referee), stored: stored.referee, given: options.refereeInput },
    drawn.map(({ sample }) => sample),
    (outputs) => {
      const input = { labels, outputs, modelClassNames, dataClassNames: sources[0].classNames, order: data.labelOrder };
      [classOf, classes] = [mapLabels({ ...input, emptyClasses: sources[0].emptyClasses }).outputOf, outputs];
      return drawn.map(({ label }) => classOf[label]);
    },
  );
  const images = drawn.filter(({ label }) => label in classOf);

  const codes: Float32Array[] = [];
  if (encoder) for (const { sample, label } of images) codes.push(await encoder.encode(sample, classOf[label], pixels));
  const space = encoder
    ? spaceOf(codes, generator.latentSize, options.axes)
    : priorSpace(generator.latentSize, options.axes);
  const setup: GenerativeSetup = {
    ...stored,
    referee: oracle,
    pixels,
    classOf: Object.entries(classOf),
    keepDetail: encoder !== null && options.keepDetail,
    isConditional: generator.isConditional,
    space: await resources.put(Buffer.from(JSON.stringify(space))),
    axes: space.axes.length,
    radius: options.radius,
    bound: options.bound ?? Number((Math.sqrt(space.axes.length) + BOUND_MARGIN).toFixed(1)),
    minFidelity: config.search.minFidelity,
  };
  await checkRecognised(await LatentEditor.open({ ...setup, keepDetail: false }, resources), images, classes);
  return setup;
}
