import { UserError } from '../util/errors.js';
import { count } from '../util/format.js';

export const MIB = 2 ** 20;
const GIB = 2 ** 30;

/** Every bound on a size that a user's file or setting controls. Bytes count unpacked. docs/reference/limits.md lists them. */
export const LIMITS = {
  configBytes: MIB,
  configDepth: 16,
  configKeys: 5000,
  yamlAliases: 100,
  population: 2000,
  recipeSteps: 12,
  targets: 32,

  /** Protocol Buffers cannot hold more; larger models keep their weights in external files. */
  modelBytes: 2 * GIB - 1,
  fixedBatch: 65_536,
  inputSide: 4096,
  tokenizerBytes: 256 * MIB,
  classNamesBytes: 8 * MIB,

  samples: 2_000_000,
  labels: 100_000,
  streamedBytes: 4 * GIB,
  rowBytes: 8 * MIB,
  /** Just under the longest text that Node can hold. */
  jsonBytes: 500 * MIB,
  jsonDepth: 200,
  textLength: 20_000,

  tableBytes: GIB,
  tableRows: 10_000_000,
  tableColumns: 1_000_000,
  tableCells: 50_000_000,
  featureColumns: 5000,
  tableClasses: 10_000,
  rowGroupBytes: 2 * GIB,

  imageBytes: 512 * MIB,
  pixels: 100_000_000,
  imageSide: 65_535,
  labelFileBytes: 16 * MIB,
  pictureObjects: 20_000,
  /** A mask has a byte for each pixel, and two values that are no class. */
  maskClasses: 254,
  cifarBytes: 2 * GIB,
  arrayRows: 100_000_000,
  arrayRowBytes: 256 * MIB,
  arrayBytes: 1024 * GIB,
  npzArrays: 10_000,

  nodes: 1_000_000,
  matrixNodes: 16_000,
  edges: 3_000_000,
  /** A model takes the features as one dense tensor. */
  featureValues: 250_000_000,
  activeFeatureValues: 10_000_000,
  graphListValues: 20_000_000,

  judgedPairs: 2_000_000,
  candidatesPerQuery: 1000,
  candidates: 20_000_000,

  poolResults: 50_000_000,
  poolNameLength: 300,
  /** The intervals take time cubic in the number of models. */
  rankedModels: 3000,
  compressedModels: 5000,
  compressedResults: 20_000_000,
  subsetSamples: 1000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= GIB) return `${+(bytes / GIB).toFixed(1)} GiB`;
  return bytes >= MIB ? `${+(bytes / MIB).toFixed(1)} MiB` : `${bytes} bytes`;
}

export function checkCount(
  where: string,
  found: number,
  limit: number,
  what: string,
  fix = 'Pass a part of it.',
): void {
  if (found > limit) throw new UserError(`${where} has more than the limit of ${count(limit)} ${what}. ${fix}`);
}
