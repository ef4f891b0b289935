import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { cellsOf, type ModelRow, type PoolSample, type Results, type Scale, type Vote } from './results.js';

/** Gathers results by the names of their models and samples. */
export class ResultsBuilder {
  readonly scales = new Map<string, Scale>();
  /** Results as they were given, repeats included. */
  given = 0;
  private readonly modelPlaces = new Map<string, number>();
  private readonly samplePlaces = new Map<string, Map<string, number>>();
  private readonly samples: PoolSample[] = [];
  private readonly rows: ModelRow[] = [];
  private readonly votes: Vote[] = [];

  model(name: string): number {
    const known = this.modelPlaces.get(name);
    if (known !== undefined) return known;
    this.modelPlaces.set(name, this.rows.length);
    return this.rows.push({ samples: [], values: [] }) - 1;
  }

  /** A sample keeps its first text, and all the tags that it is ever given. */
  sample(source: string, name: string, text: string | null = null, tags: readonly string[] = []): number {
    const places = this.samplePlaces.get(source) ?? new Map<string, number>();
    if (places.size === 0) this.samplePlaces.set(source, places);
    let place = places.get(name);
    if (place === undefined) {
      place = this.samples.push({ source, name, text: null, tags: [] }) - 1;
      places.set(name, place);
    }
    const sample = this.samples[place];
    sample.text ??= text || null;
    for (const tag of tags) if (!sample.tags.includes(tag)) sample.tags.push(tag);
    return place;
  }

  textOf(source: string, name: string): string | null {
    return this.samples[this.samplePlaces.get(source)?.get(name) ?? -1]?.text ?? null;
  }

  result(model: number, sample: number, value: number): void {
    if (++this.given > LIMITS.poolResults) {
      throw new UserError(
        `More than ${count(LIMITS.poolResults)} results cannot be held at once. Take fewer at a time.`,
      );
    }
    this.rows[model].samples.push(sample);
    this.rows[model].values.push(value);
  }

  vote(vote: Vote): void {
    this.votes.push(vote);
  }

  get voteCount(): number {
    return this.votes.length;
  }

  build(): Results {
    const { samples, scales, votes } = this;
    return { models: [...this.modelPlaces.keys()], samples, scales, votes, cells: cellsOf(this.rows, samples.length) };
  }
}
