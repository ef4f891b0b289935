import type { DataConfig, RunConfig } from '../../../../core/config/schema.js';
import { isHeldOut, sampleKey } from '../../../../core/samples/target.js';
import { range, ranked } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { percent } from '../../../../core/util/format.js';
import { deriveSeed } from '../../../../core/util/random.js';
import { charsetOf } from '../../../../files/charset.js';
import { readClassNames } from '../../../../files/class-names.js';
import { nearChanceLimit } from '../../../../tasks/classification/label-fit.js';
import { mapLabels } from '../../../../tasks/classification/label-mapping.js';
import { WITHHELD } from '../../../../tasks/labels.js';
import type { Resources, Role, Source, SourceRecord } from '../../../domain.js';
import type { Image, ImageView } from '../../image.js';
import { SETTINGS_FILES } from '../../preprocess/model-settings/index.js';
import { type LatentSpace, principalSpace, priorSpace } from './latent-space.js';
import { Encoder, Generator, type PixelRange } from './networks.js';
import type { GenerativeOptions } from './options.js';
import { fitReferee } from './referee.js';
import type { GenerativeSetup } from './setup.js';
import { NAMES, priorDraw, type Sitter, Studio } from './studio.js';

type Open = (path: string, data: DataConfig, role?: Role) => Promise<Source<ImageView>>;

/** About half of these are search samples. */
const RECORDS_DRAWN = 1000;
const CHECKED_SAMPLES = 64;
const RANGE_DRAWS = 8;
/** The length of a standard normal vector exceeds the root of its size by this much three times in a thousand. */
const BOUND_MARGIN = 2;

/** A fair draw of the search split. Held-out samples shape nothing. */
async function drawSitters(sources: Source<ImageView>[], view: ImageView, splitSeed: number): Promise<Sitter[]> {
  const drawn = (records: SourceRecord<ImageView>[]): SourceRecord<ImageView>[] =>
    ranked(records, ({ position }) => deriveSeed('latent', position)).slice(0, RECORDS_DRAWN);
  let records: SourceRecord<ImageView>[] = [];
  for (const source of sources) {
    for await (const record of source.records())
      if (records.push(record) === 2 * RECORDS_DRAWN) records = drawn(records);
  }
  const { width, height, channels } = view;
  const sitters: Sitter[] = [];
  for (const { label, load } of drawn(records)) {
    if (label === WITHHELD) continue;
    const loaded = await load(view);
    if ('unreadable' in loaded) continue;
    const seed = sampleKey(loaded.contentHash);
    if (!isHeldOut(seed, splitSeed))
      sitters.push({ sample: { width, height, channels, data: loaded.bytes }, label, seed });
  }
  if (sitters.length > 1) return sitters;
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

async function spaceOf(
  encode: (image: Image, label: string) => Promise<Float32Array>,
  sitters: Sitter[],
  size: number,
  axes: number,
): Promise<LatentSpace> {
  const codes: Float32Array[] = [];
  for (const { sample, label } of sitters) codes.push(await encode(sample, label));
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

/** A generator whose plain pictures the referee does not know would leave the search nothing valid. */
async function checkRecognised(studio: Studio, sitters: Sitter[], classes: number): Promise<void> {
  const checked = sitters.slice(0, CHECKED_SAMPLES);
  let known = 0;
  for (const sitter of checked)
    known += Number((await studio.redraw(sitter, (from) => from.map(() => 0))).fidelity > 0);
  if (known / checked.length >= nearChanceLimit(classes)) return;
  throw new UserError(
    `${NAMES.referee} sees the intended class in ${percent(known / checked.length)} of the generator's pictures, before any move. Check ` +
      `that both number the classes alike, and search.generative.pixels (now ${studio.setup.pixels}) and bound (${studio.setup.bound}).`,
  );
}

/** Stores the generative models, tries them on the data, and finds the latent axes to search along. */
export async function fitGenerative(
  options: GenerativeOptions,
  { config, view, open, resources }: { config: RunConfig; view: ImageView; open: Open; resources: Resources },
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

  const sources = await Promise.all(data.test.map((path) => open(path, data)));
  const training = await Promise.all((config.harden ? data.train : []).map((path) => open(path, data, 'train')));
  if (data.labelled === false || sources.some(({ labels }) => labels.every((label) => label === WITHHELD))) {
    throw new UserError(
      'search.generative needs labels, which its referee checks. Pass labelled data, or leave it out.',
    );
  }
  const drawn = await drawSitters(sources, view, data.splitSeed);
  // Whether -1 is a class is known only once the referee has run.
  const known = drawn.filter(({ label }) => label !== WITHHELD);
  const modelClassNames =
    typeof data.labels === 'string' ? await readClassNames(data.labels, charsetOf(data)) : data.labels;
  const labels = [...sources, ...training].flatMap((source) => source.labels);
  let [classOf, classes]: [Record<string, number>, number] = [{}, 0];
  const referee = await fitReferee(
    { model: await resources.open(stored.referee, NAMES.referee), stored: stored.referee, given: options.refereeInput },
    known.map(({ sample }) => sample),
    (outputs) => {
      const input = { labels, outputs, modelClassNames, dataClassNames: sources[0].classNames, order: data.labelOrder };
      [classOf, classes] = [mapLabels({ ...input, emptyClasses: sources[0].emptyClasses }).outputOf, outputs];
      return known.map(({ label }) => classOf[label]);
    },
  );
  const sitters = drawn.filter(({ label }) => label in classOf);

  const space = encoder
    ? await spaceOf(
        (image, label) => encoder.encode(image, classOf[label], pixels),
        sitters,
        generator.latentSize,
        options.axes,
      )
    : priorSpace(generator.latentSize, options.axes);
  const setup: GenerativeSetup = {
    ...stored,
    referee,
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
  await checkRecognised(await Studio.open({ ...setup, keepDetail: false }, resources), sitters, classes);
  return setup;
}
