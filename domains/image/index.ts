import { z } from 'zod';
import type { Budget } from '../../core/run/budget.js';
import type { Placement } from '../../core/samples/geometry.js';
import type { Feeds } from '../../core/samples/target.js';
import { InputRefused, UserError } from '../../core/util/errors.js';
import type { TruthKind } from '../../files/tables/truths.js';
import { taskOf } from '../../tasks/index.js';
import type { Domain, Reader } from '../domain.js';
import { decodedPredictor, withInputShape } from '../preprocess.js';
import { corruptionSuite } from './change/corruptions/index.js';
import { fitGenerative } from './change/generative/fit.js';
import { baseRates, describeGenerative, latentOperators } from './change/generative/index.js';
import { searchOptions } from './change/generative/options.js';
import { type GenerativeSetup, setupSchema } from './change/generative/setup.js';
import { pixelOperators } from './change/index.js';
import { squareAttack } from './change/square-attack.js';
import { cropAndFlip, dimWithNoise, trivialAugment } from './change/standard-augmentation.js';
import type { Image, ImageView } from './image.js';
import { dataOptions, evaluationOptions, modelOptions } from './options.js';
import { borderOf } from './preprocess/border.js';
import { imageConventions } from './preprocess/conventions.js';
import {
  describeImageInput,
  encodeImages,
  encodeMasks,
  type ImageEncoding,
  preprocessingSchema,
} from './preprocess/encoding.js';
import { placementOf, withChannels } from './preprocess/fit.js';
import { inheritedConventions } from './preprocess/inherit.js';
import { SETTINGS_FILES } from './preprocess/model-settings/index.js';
import { asInput, inputOf, refit, workingSide } from './preprocess/working.js';
import { decodeImage, encodePng } from './read/codec.js';
import { openImages, sharedSides, sourceFingerprint, sourceOptions } from './read/index.js';
import { maskReader } from './read/masks/index.js';
import { objectReader } from './read/objects/index.js';
import { storedPictures } from './read/pictures.js';
import { whyUnreadable } from './read/unreadable.js';
import { showPictures } from './show.js';

/** With `search.generative`, recipes move latent codes and not pixels. */
type View = ImageView & { generative?: GenerativeSetup };

const SMALL_PIXELS = 96 * 96;
const SMALL: Budget = {
  batch: 16,
  drawSamples: 10_000,
  firstPart: 2048,
  probeSamples: 1024,
  searchQueries: 60_000,
  searchPatience: 20_000,
  finalistSamples: 500,
  confirmSamples: 5000,
  evaluationSamples: 1000,
  attackSamples: 200,
};
const LARGE: Budget = {
  batch: 4,
  drawSamples: 1000,
  firstPart: 256,
  probeSamples: 128,
  searchQueries: 5000,
  searchPatience: 1600,
  finalistSamples: 100,
  confirmSamples: 500,
  evaluationSamples: 100,
  attackSamples: 25,
};

function explainRefusal(error: unknown): never {
  if (!(error instanceof InputRefused)) throw error;
  throw new InputRefused(
    error.problem,
    'Set "size" on the model to the size that it was trained on, or export it again.',
  );
}

const readerOf = (truths?: TruthKind): Reader<Image, View> => ({
  open: (path, data, role) => openImages(path, data, role, truths),
  fingerprint: (path, data, role) => sourceFingerprint(path, sourceOptions(data, role, truths)),
  ...storedPictures,
});

export const imageDomain: Domain<Image, View, ImageEncoding> = {
  options: {
    model: modelOptions.shape,
    data: dataOptions.shape,
    search: searchOptions.shape,
    evaluation: evaluationOptions.shape,
    defaults: {
      conditions: ({ search }) => (searchOptions.parse(search).generative ? undefined : 'everyday'),
      vouchesForSingles: true,
      // A latent move has many numbers and flips few samples, so on the usual first few it would only fit those.
      searchFor: ({ search }) => (searchOptions.parse(search).generative ? { firstSamples: 32, population: 12 } : {}),
    },
  },
  budget: ({ width, height }) => (width * height <= SMALL_PIXELS ? SMALL : LARGE),
  read: readerOf(),
  readers: {
    detection: objectReader,
    segmentation: maskReader,
    regression: readerOf('regression'),
    'multi-label': readerOf('multi-label'),
  },
  preprocess: {
    companionFiles: SETTINGS_FILES,
    givesDecoded: true,
    nearChanceAdvice: 'the normalisation (scale, mean and std) and the channel order (channelOrder)',
    usualModelKeys: ['mean: [0.485, 0.456, 0.406]', 'std: [0.229, 0.224, 0.225]'],
    async conventions(model, config, resources) {
      const given = modelOptions.parse(model.config);
      const conventions = await imageConventions(model, given, () => sharedSides(config.data), config.task);
      const needsBatches = config.harden && model.config.path === config.models[0].path;
      if (needsBatches && conventions.views[0].keepRatio) {
        throw new UserError(
          `The input of ${model.name} follows the size of each picture, and hardening needs one size. ` +
            'Leave "harden" out, and have aeb augment write a training set for your own trainer.',
        );
      }
      const { generative: options } = searchOptions.parse(config.search);
      const border = borderOf(config);
      if (!options) {
        const views = conventions.views.map((view) => ({
          ...view,
          working: view.working ?? workingSide(view),
          ...(border && { border }),
        }));
        return { ...conventions, views };
      }
      if (conventions.views[0].located)
        throw new UserError(`A generator would move what ${config.task} has to find. Leave search.generative out.`);
      if (!taskOf(config).classes) {
        throw new UserError(
          `A generator's referee checks one class, which ${config.task} does not have. Leave search.generative out.`,
        );
      }
      // A generator draws a model's input, so its samples are the input pixels.
      const generative = await fitGenerative(options, config, conventions.views[0], resources);
      return {
        ...conventions,
        views: conventions.views.map(({ working: _working, ...view }) => ({ ...view, generative })),
      };
    },
    async viewWithoutModel(standIn, config, resources) {
      return (await this.conventions(withInputShape(standIn, [null, 3, null, null]), config, resources)).views[0];
    },
    schema: preprocessingSchema.and(z.object({ view: z.object({ generative: setupSchema.optional() }) })),
    inherit: (model, from, detect, task) =>
      inheritedConventions(model, modelOptions.parse(model.config), from, detect, task),
    describe: (view, encoding) =>
      describeImageInput(view, encoding) + (view.generative ? `; ${describeGenerative(view.generative)}` : ''),
    async predictor(model, { view, encoding, output }, resources) {
      const pixelsOf = (sample: Image): Image => inputOf(sample, view);
      const place = (sample: Image): Placement => sample.placement ?? placementOf(sample, view);
      const encode = (samples: Image[]): Feeds => ({
        ...encodeImages(samples.map(pixelsOf), encoding),
        ...(encoding.mask && encodeMasks(samples.map(place), encoding.mask)),
      });
      return {
        measure: view.generative && baseRates(view.generative, resources),
        encode,
        place,
        rows: (samples) => model.rows(encode(samples), output).catch(explainRefusal),
        ...decodedPredictor(model, output, (samples: Image[]) => ({
          pictures: samples.map((sample) => withChannels(sample, 3)),
        })),
      };
    },
    refit: async (sample, view) => refit(sample, view),
  },
  change: {
    operators: async (view, modulePath, resources) =>
      view.generative ? latentOperators(view.generative, resources) : pixelOperators(view, modulePath),
    async augmentations({ config, view }) {
      const { mirror = false } = dataOptions.parse(config.data);
      return {
        light: view.located ? dimWithNoise : (image, seed) => cropAndFlip(image, seed, mirror),
        vouched: mirror ? (image, seed) => cropAndFlip(image, seed, true, 0) : undefined,
        standard: (image, seed) => trivialAugment(cropAndFlip(image, seed, mirror), seed),
      };
    },
    keepsPlaces: (view) => !view.generative,
    outsideSuite: (view, evaluation) => corruptionSuite(view, evaluationOptions.parse(evaluation).corruptionsFolder),
    async attack(evaluation, { view }) {
      const epsilon = evaluationOptions.parse(evaluation).attackEpsilon;
      return {
        name: `Square, L∞ ${epsilon}/255, ${evaluation.attackQueries} queries a sample`,
        run: (samples, score) =>
          squareAttack(
            samples.map(({ sample, label, seed }) => ({ image: asInput(inputOf(sample, view)), label, seed })),
            { epsilon, queries: evaluation.attackQueries },
            score,
          ),
      };
    },
  },
  show: {
    beforeAndAfter: (clean, changed, view, _resources, _predictor, overlays) =>
      showPictures(clean, changed, view, overlays),
    format: {
      kind: 'files',
      extension: 'png',
      mediaType: 'image/png',
      render: encodePng,
      bytesOf: ({ data }) => data.byteLength,
      parse: (bytes, view) => decodeImage(bytes).then((image) => ({ sample: refit(image, view) }), whyUnreadable),
    },
  },
};
