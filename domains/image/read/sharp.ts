import { createRequire } from 'node:module';
import type Library from 'sharp';

let loaded: typeof Library | undefined;

/** Loaded on first use, since most commands and many runs decode no picture. */
export function loadSharp(): typeof Library {
  if (loaded) return loaded;
  loaded = createRequire(import.meta.url)('sharp') as typeof Library;
  // Pictures are worked on side by side already, and none is decoded twice.
  loaded.concurrency(1);
  loaded.cache(false);
  return loaded;
}
