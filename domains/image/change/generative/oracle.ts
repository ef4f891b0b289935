import { argmax, classCount, type Row } from '../../../../core/samples/scores.js';
import type { StoredModel } from '../../../../core/samples/target.js';
import { scoreOutput } from '../../../../core/samples/tensors.js';
import { chunks, ranked } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { percent } from '../../../../core/util/format.js';
import type { Model } from '../../../../models/model.js';
import { accuracyOf, nearChanceLimit } from '../../../../tasks/classification/label-fit.js';
import { detectScoreKind, toProbabilities } from '../../../../tasks/scores.js';
import type { Image, ImageView } from '../../image.js';
import type { ModelOptions } from '../../options.js';
import { imageConventions } from '../../preprocess/conventions.js';
import { encodeImages, type ImageEncoding } from '../../preprocess/encoding.js';
import { stretched } from './networks.js';
import type { GenerativeSetup } from './setup.js';

type Oracle = GenerativeSetup['referee'];
type Feeding = { output: string; preprocessing: { view: ImageView; encoding: ImageEncoding } };

const BATCH = 16;
/** Enough to tell a right normalisation from a wrong one. */
const PROBE_SAMPLES = 128;
/** Coarse enough that the last bits of the oracle's arithmetic seldom show. */
const CONFIDENCE_STEPS = 1000;

async function rowsOf(model: Model, { output, preprocessing }: Feeding, images: Image[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const batch of chunks(images, BATCH)) {
    const fitted = batch.map((image) => stretched(image, preprocessing.view));
    rows.push(...(await model.rows(encodeImages(fitted, preprocessing.encoding), output)));
  }
  return rows;
}

export async function probabilitiesOf(model: Model, oracle: Oracle, image: Image): Promise<Float64Array> {
  return toProbabilities((await rowsOf(model, oracle, [image]))[0], oracle.scores);
}

/** The oracle's probability for the class, or 0 if it sees another. */
export function confidenceOf(probabilities: Float64Array, label: number): number {
  return argmax(probabilities) === label
    ? Math.round(probabilities[label] * CONFIDENCE_STEPS) / CONFIDENCE_STEPS || 0
    : 0;
}

/** Settles how the oracle is fed, by its accuracy on real pictures. `labelsFor` numbers their classes. */
export async function fitOracle(
  { model, stored, given }: { model: Model; stored: StoredModel; given: ModelOptions },
  pictures: Image[],
  labelsFor: (classes: number) => number[],
): Promise<Oracle> {
  const images = pictures.slice(0, PROBE_SAMPLES);
  const output = scoreOutput(model.signature, model.name);
  const { views, encodings } = await imageConventions(model, given, async () => [images[0].height, images[0].width]);
  const tried: (Oracle & { classes: number })[] = [];
  for (const encoding of encodings) {
    const feeding = { output, preprocessing: { view: views[0], encoding } };
    const rows = await rowsOf(model, feeding, images);
    const [scores, classes] = [detectScoreKind(rows), classCount(rows[0].length)];
    const predictions = rows.map((row) => argmax(toProbabilities(row, scores)));
    const accuracy = accuracyOf(labelsFor(classes).slice(0, images.length), predictions);
    tried.push({ ...feeding, model: stored, scores, accuracy, classes });
  }
  const [{ classes, ...best }] = ranked(tried, ({ accuracy }) => accuracy);
  if (best.accuracy >= nearChanceLimit(classes)) return best;
  throw new UserError(
    `${model.name} gets ${percent(best.accuracy)} of the clean samples right, which is near chance. Check that it numbers ` +
      'the classes as the data does (data.labels), and state its preprocessing in search.generative.refereeInput.',
  );
}
