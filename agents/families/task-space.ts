import { suggest } from '../../core/config/check.js';
import type { OperatorSpec, ParameterSpec, ParameterValues, Step } from '../../core/recipes/operator.js';
import { toUnit } from '../../core/recipes/recipe.js';
import { randomStep } from '../../core/search/variation/genome.js';
import { mean } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { deriveSeed, Random, type SeedPart } from '../../core/util/random.js';
import type { ChangedTask } from '../own-tasks/task.js';
import type { Family, Task } from './family.js';
import { FAMILIES, familyNamed } from './index.js';

/** A generator with its parameters set, or a challenger's program. It gives any number of tasks. */
export interface Variant {
  family: string;
  parameters: ParameterValues;
  /** The challenger's reply. */
  proposal?: string;
}

/** All that it takes to make one task. */
export interface TaskSpec extends Variant {
  seed: number;
  /** In place of a generator's task. */
  own?: ChangedTask;
}

export const PROGRAM_FAMILY = 'program';

/** Equal for two tasks that ask the same, whatever their seeds. */
export function fingerprintOf(task: Task | string): string {
  return hashOf(typeof task === 'string' ? task : task.view).slice(0, 16);
}

export function taskId(spec: TaskSpec): string {
  return hashOf(spec).slice(0, 16);
}

/**
 * A variant's tasks `from` up to `to` in the stream with this name. The search has streams of its own, so a held-out
 * task has never steered it.
 */
export function specsOf(variant: Variant, stream: SeedPart[], to: number, from = 0): TaskSpec[] {
  return range(to - from, from).map((position) => ({ ...variant, seed: deriveSeed(...stream, position) }));
}

export function describeVariant({ family, parameters }: Variant): string {
  const values = Object.entries(parameters).map(([name, value]) => `${name} ${value}`);
  return `${family} with ${values.join(', ')}`;
}

function narrowed(family: Family, ranges: Record<string, number[]> = {}): ParameterSpec[] {
  const names = family.genes.map(({ name }) => name);
  const stray = Object.keys(ranges).find((name) => !names.includes(name));
  if (stray)
    throw new UserError(`tasks.ranges.${family.name} names "${stray}", which is no gene. ${suggest(stray, names)}`);
  // A gene is no strength for a repair to scale.
  return family.genes.map(({ weakest: _weakest, ...gene }) => {
    const ends = ranges[gene.name] ?? [gene.min, gene.max];
    const [min, max = min] = ends;
    const isWhole = !gene.integer || ends.every(Number.isInteger);
    if (ends.length <= 2 && isWhole && gene.min <= min && min <= max && max <= gene.max) return { ...gene, min, max };
    throw new UserError(
      `tasks.ranges.${family.name}.${gene.name} is [${ends.join(', ')}]. Give one ${gene.integer ? 'whole ' : ''}number or [low, high], from ${gene.min} to ${gene.max}.`,
    );
  });
}

/** The part of the task space that a run covers. To the evolver, each family is an operator, and a variant a step. */
export class TaskSpace {
  /** With the genes that are free to vary. */
  readonly operators: OperatorSpec[];
  private readonly genes = new Map<string, ParameterSpec[]>();

  constructor({ families, ranges }: { families: string[]; ranges: Record<string, Record<string, number[]>> }) {
    for (const family of families.length > 0 ? families.map(familyNamed) : FAMILIES)
      this.genes.set(family.name, narrowed(family, ranges[family.name]));
    const stray = Object.keys(ranges).find((name) => !this.genes.has(familyNamed(name).name));
    if (stray) throw new UserError(`tasks.ranges names ${stray}, which is not in tasks.families. Add it there.`);
    this.operators = [...this.genes].map(([name, genes]) => {
      const parameters = genes.filter(({ min, max }) => min < max);
      if (parameters.length > 0) return { name, family: name, parameters, resembles: [] };
      throw new UserError(`tasks.ranges.${name} fixes every gene, so nothing can evolve. Give one of them a range.`);
    });
  }

  variantOf({ operator, parameters }: Step): Variant {
    const values = (this.genes.get(operator) ?? []).map(({ name, min }) => [name, parameters[name] ?? min]);
    return { family: operator, parameters: Object.fromEntries(values) };
  }

  /** From 0 to 1: the mean place of its free genes in their ranges. */
  difficultyOf({ family, parameters }: Variant): number {
    const genes = this.operators.find(({ name }) => name === family)?.parameters ?? [];
    return mean(genes.map((gene) => toUnit(gene, parameters[gene.name]))) ?? 0;
  }

  /** A task of a random variant of one family. */
  draw(operator: OperatorSpec, ...stream: SeedPart[]): TaskSpec {
    const random = new Random(...stream, operator.name);
    return { ...this.variantOf(randomStep(operator, random)), seed: random.uint32() };
  }

  /** So many random tasks of each family, in turns, so that any start of the list is balanced. */
  survey(seed: number, perFamily: number): TaskSpec[] {
    return range(perFamily).flatMap((place) => this.operators.map((each) => this.draw(each, seed, 'survey', place)));
  }
}
