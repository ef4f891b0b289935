import { expect, test } from 'vitest';
import { Embedder } from '../../../models/text/embedder.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';
import { encoderModel, sentimentModel } from '../../support/text-models.js';

test('a similarity is the cosine of mean token embeddings, whatever else is in the call', async () => {
  const embedder = await Embedder.open(folderWith(encoderModel()));
  const cosines = await embedder.similarities([
    ['the movie', 'the story'],
    ['the movie', 'the movie was boring and long'],
    ['hotel', 'Hotel'],
  ]);
  expect(cosines).toEqual([3 / 4, 4 / Math.sqrt(32), 1].map((cosine) => expect.closeTo(cosine, 5)));
});

test('a classifier is refused as an encoder', () =>
  expectRefusal(Embedder.open(folderWith(sentimentModel())), /gives no embeddings/));
