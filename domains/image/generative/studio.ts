import { range } from '../../../core/collections.js';
import { UserError } from '../../../core/errors.js';
import { Random } from '../../../core/random.js';
import type { OpenModel, Resources } from '../../domain.js';
import type { Image } from '../image.js';
import { coordinatesOf, type LatentSpace, lengthOf, movedCode } from './latent-space.js';
import { Encoder, Generator, stretched } from './networks.js';
import { confidenceOf } from './referee.js';
import type { GenerativeSetup } from './setup.js';

export interface Sitter {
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

/** Draws a sample anew from its moved latent code, and has the referee judge the picture. */
export class Studio {
  private readonly classOf: Map<string, number>;

  private constructor(
    readonly setup: GenerativeSetup,
    private readonly space: LatentSpace,
    private readonly generator: Generator,
    private readonly encoder: Encoder | null,
    private readonly referee: OpenModel,
  ) {
    this.classOf = new Map(setup.classOf);
  }

  static async open(setup: GenerativeSetup, resources: Resources): Promise<Studio> {
    return new Studio(
      setup,
      JSON.parse(Buffer.from(await resources.bytes(setup.space)).toString()),
      new Generator(await resources.open(setup.generator, NAMES.generator)),
      setup.encoder && new Encoder(await resources.open(setup.encoder, NAMES.encoder)),
      await resources.open(setup.referee.model, NAMES.referee),
    );
  }

  /** Fidelity is the referee's confidence in the sample's class. A code beyond the bound is not drawn, and has none. */
  async redraw(
    { sample, label: spelt, seed }: Sitter,
    moveFrom: (coordinates: number[]) => number[],
  ): Promise<{ sample: Image; fidelity: number }> {
    const { setup, space, generator, encoder } = this;
    const label = this.classOf.get(spelt);
    if (label === undefined) {
      throw new UserError(
        `The generator was set up without the label "${spelt}". Spell the labels as in the run's data.`,
      );
    }
    // Without an encoder a sample stands only for its class, with a draw of its own from the prior.
    const code = (await encoder?.encode(sample, label, setup.pixels)) ?? priorDraw(generator.latentSize, seed);
    const from = coordinatesOf(code, space);
    const move = moveFrom(from);
    if (!(lengthOf(from.map((at, axis) => at + move[axis])) <= setup.bound)) return { sample, fidelity: 0 };
    const drawn = await stretched(await generator.draw(movedCode(code, move, space), label, setup.pixels), sample);
    return { sample: drawn, fidelity: await confidenceOf(this.referee, setup.referee, drawn, label) };
  }
}
