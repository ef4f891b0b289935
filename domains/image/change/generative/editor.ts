import { range } from '../../../../core/util/arrays.js';
import { UserError } from '../../../../core/util/errors.js';
import { sha256 } from '../../../../core/util/hash.js';
import { Random } from '../../../../core/util/random.js';
import type { Model } from '../../../../models/model.js';
import { LoadCache } from '../../../../system/cache.js';
import type { Resources } from '../../../domain.js';
import type { Changed } from '../../../operators.js';
import type { Image } from '../../image.js';
import { type BoundaryMove, boundaryDirections, furthestConfident } from './boundary.js';
import { coordinatesOf, type LatentSpace, lengthOf, movedCode, shortened } from './latent-space.js';
import { Encoder, Generator, stretched } from './networks.js';
import { confidenceOf, probabilitiesOf } from './oracle.js';
import type { GenerativeSetup } from './setup.js';

export interface LabelledImage {
  sample: Image;
  /** As the data spells it. */
  label: string;
  seed: number;
}

export const NAMES = { generator: 'The generator', encoder: 'The encoder', referee: 'The referee' };

export function priorDraw(size: number, seed: number): Float32Array {
  const random = new Random('latent', seed);
  return Float32Array.from(range(size), () => random.normal());
}

/** Where a sample's moves begin. `unmoved` is the picture of its code, if the sample's detail is kept. */
interface Start {
  code: Float32Array;
  unmoved?: Image;
}

/** A search meets its first samples again with every recipe. */
const STARTS_KEPT = 512;
const DIRECTIONS_KEPT = 20_000;

/** A generator's pictures are softer than real ones, so the sample takes on only how the picture has changed. */
function withChange(sample: Image, from: Image, to: Image): Image {
  const levels = new Uint8ClampedArray(sample.data.length);
  for (let i = 0; i < levels.length; i++) levels[i] = sample.data[i] + to.data[i] - from.data[i];
  return { ...sample, data: new Uint8Array(levels.buffer) };
}

/** Draws a sample anew from its moved latent code, and has the oracle judge the picture. */
export class LatentEditor {
  private readonly classOf: Map<string, number>;
  private readonly starts = new LoadCache<Start>(STARTS_KEPT);
  private readonly directions = new LoadCache<number[][]>(DIRECTIONS_KEPT);

  private constructor(
    readonly setup: GenerativeSetup,
    private readonly space: LatentSpace,
    private readonly generator: Generator,
    private readonly encoder: Encoder | null,
    private readonly oracle: Model,
  ) {
    this.classOf = new Map(setup.classOf);
  }

  static async open(setup: GenerativeSetup, resources: Resources): Promise<LatentEditor> {
    return new LatentEditor(
      setup,
      JSON.parse(Buffer.from(await resources.bytes(setup.space)).toString()),
      new Generator(await resources.open(setup.generator, NAMES.generator)),
      setup.encoder && new Encoder(await resources.open(setup.encoder, NAMES.encoder)),
      await resources.open(setup.referee.model, NAMES.referee),
    );
  }

  /** Fidelity is the oracle's confidence in the sample's class. A code beyond the bound is not drawn, and has none. */
  async redraw(
    { sample, label: spelt, seed }: LabelledImage,
    moveFrom: (coordinates: number[]) => number[],
    boundaryMove?: BoundaryMove,
  ): Promise<Changed<Image>> {
    const { setup, space } = this;
    const label = this.classOf.get(spelt);
    if (label === undefined) {
      throw new UserError(
        `The generator was set up without the label "${spelt}". Spell the labels as in the run's data.`,
      );
    }
    const key = `${label} ${this.encoder ? sha256(sample.data) : seed}`;
    const start = await this.starts.get(key, () => this.startOf(sample, label, seed));
    const from = coordinatesOf(start.code, space);
    const judged = async (move: number[]): Promise<{ sample: Image; probabilities: Float64Array }> => {
      const moved = await this.draw(movedCode(start.code, move, space), label, sample);
      const drawn = start.unmoved ? withChange(sample, start.unmoved, moved) : moved;
      return { sample: drawn, probabilities: await probabilitiesOf(this.oracle, setup.referee, drawn) };
    };
    const gated = async (move: number[]): Promise<Changed<Image>> => {
      if (!(lengthOf(from.map((at, axis) => at + move[axis])) <= setup.bound)) return { sample, fidelity: 0 };
      const drawn = await judged(move);
      return { sample: drawn.sample, fidelity: confidenceOf(drawn.probabilities, label) };
    };
    const move = moveFrom(from);
    if (!boundaryMove) return gated(move);

    const directions = await this.directions.get(key, () =>
      boundaryDirections(label, setup, async (step) => (await judged(step)).probabilities),
    );
    const direction = directions[Math.min(boundaryMove.rank, directions.length - 1)];
    const movedBy = (distance: number): number[] => move.map((value, axis) => value + distance * direction[axis]);
    const reach = setup.radius + lengthOf(move);
    return furthestConfident(
      (distance) => gated(shortened(movedBy(distance), setup.radius)),
      reach,
      boundaryMove.confidence,
    );
  }

  private async startOf(sample: Image, label: number, seed: number): Promise<Start> {
    const { setup, generator, encoder } = this;
    // Without an encoder a sample stands only for its class, with a draw of its own from the prior.
    if (!encoder) return { code: priorDraw(generator.latentSize, seed) };
    const code = await encoder.encode(sample, label, setup.pixels);
    return { code, unmoved: setup.keepDetail ? await this.draw(code, label, sample) : undefined };
  }

  private async draw(code: Float32Array, label: number, like: Image): Promise<Image> {
    return stretched(await this.generator.draw(code, label, this.setup.pixels), like);
  }
}
