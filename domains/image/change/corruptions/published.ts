import type { Image, ImageView } from '../../image.js';

/** Where a sample is in the user's clean data. */
export interface CleanSample {
  position: number;
  /** The path of its file. */
  name: string;
}

export interface PublishedImage {
  image: Image;
  /** A class index (CIFAR) or a WordNet id (ImageNet), by which to check that the files belong to the clean data. */
  label: string;
}

export interface PublishedCorruptions {
  kind: 'cifar-c' | 'imagenet-c';
  /** The corruptions that are present, in the suite's order. */
  names: string[];
  read(name: string, severity: number, samples: CleanSample[], view: ImageView): Promise<PublishedImage[]>;
}
