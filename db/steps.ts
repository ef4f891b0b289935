import { and, eq, inArray, not, type SQL, sql } from 'drizzle-orm';
import type { Control } from '../core/config/schema.js';
import type { OperatorSpec } from '../core/recipes/operator.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type {
  Challenge,
  Comparison,
  Figures,
  Group,
  Measure,
  ModelEvaluation,
  RoundTraining,
  RunResult,
  StopReason,
} from '../core/result/schema.js';
import type { Outcomes } from '../core/samples/outcomes.js';
import type { Where } from '../core/samples/subgroups.js';
import type { Hash, StoredModel, Target } from '../core/samples/target.js';
import type { SearchSpace } from '../core/search/candidate.js';
import type { Ledger } from '../core/search/ledger.js';
import type { Hunted } from '../core/search/per-sample/hunt.js';
import type { Finalist } from '../core/search/pruning.js';
import type { Trial, TrialResult } from '../core/search/search.js';
import type { Case } from '../core/verdict/cases.js';
import type { Sweep } from '../core/verdict/curves.js';
import type { Budget } from '../domains/domain.js';
import type { Database } from './database.js';
import { runs, steps } from './schema.js';

export type Arm = 'hardened' | Control;

export interface Prepared {
  targets: Target[];
  /** Those that every target can take, less the excluded ones. */
  operators: OperatorSpec[];
  budget: Budget;
  /** Whether the domain has figures of its own. */
  hasMeasures: boolean;
  data: NonNullable<RunResult['data']>;
  /** `data.train` in the first target's view. */
  trainDataset: Hash | null;
  /** On one core, averaged over the targets. It sizes shards and forecasts, never results. */
  secondsPerQuery: number;
  probeQueries: number;
  versions: Record<string, string>;
}

export interface CleanPart {
  predictions: number[];
  margins: number[];
}

export interface SearchPlan {
  space: SearchSpace;
  baselines: Hash[];
}

export interface PlannedGeneration {
  trials: Trial[];
  /** Places among the pieces of the trials. */
  shards: number[][];
  rejected: Recipe[];
  startedAt: number;
}

export interface Confirmation {
  challenge: Challenge;
  /** One for each target, on held-out samples. */
  outcomes: Outcomes[];
  /** With groups: for each target, the subgroup that the recipe flips most on the search split. */
  subgroups?: { where: (Where | null)[]; queries: number };
}

export interface HuntPlan {
  /** How many held-out samples it covers, right or wrong. */
  samples: number;
  parts: { target: number; samples: number[] }[];
  recipes: Recipe[];
  rejected: Recipe[];
  ledger: Ledger;
}

export interface RoundStart {
  /** The model that this round searches against and trains on. */
  baseline: Hash;
  /** The user's own latest model: the teacher in training, and what clean accuracy is held against. */
  reference: Hash;
  /** The name is null for a model that was refused. */
  swap: { id: string; name: string | null } | null;
}

export interface RoundEnd {
  training: RoundTraining;
  /** The model that the race goes on with: the round's own, or after a rollback the one before it. */
  baseline: Hash;
  /** In a first round against several targets: its finalists' best flip rate on the one that is trained. */
  ownFlipRate?: number;
  queries: number;
}

export interface Trained {
  model: StoredModel;
  steps: number;
  learningRate: number;
  loss: number | null;
  seconds: number;
  /** Forward passes spent on choosing the worst of several changes. */
  selectionQueries: number;
}

export interface Crossed {
  matrix: RunResult['matrix'];
  /** The id of each column's challenge. A run of an earlier release has none. */
  challenges?: (string | null)[];
  queries: number;
}

export interface EvaluatedModel {
  group: Group;
  baseline: Hash;
}

export interface ModelScores {
  figures: Omit<ModelEvaluation, 'corruptions'>;
  /** Under the model's worst recipe on each split: the search split decides promotions, the held-out one is reported. */
  worst: { search: Outcomes; heldOut: Outcomes } | null;
  /** The ids of the challenges that every model has met. A run of an earlier release has neither this nor `met`. */
  pooled?: string[];
  /** Those of them, and its own worst fresh ones, that no search had confirmed against this model. */
  met?: (Case & { foundAgainst: Group })[];
  /** 1 for each attacked sample that stayed right. */
  survived: number[];
  queries: number;
}

export interface MeasuredSweep extends Sweep {
  /** Per model and point. */
  figures: Pick<Figures, 'flips' | 'valid'>[][];
  queries: number;
}

/** What the verdict knows of one model beyond its challenges. */
export interface SignedModel {
  further: Case[];
  /** The worst challenge of several steps, with each step on its own. */
  combination: { id: string; alone: Case[] } | null;
  /** By the id of a case: its changes that the gate turned away, put to the model all the same. */
  gatedOut: Record<string, Outcomes>;
  queries: number;
}

export interface Evaluation {
  models: ModelEvaluation[];
  comparisons: Comparison[];
  queries: number;
}

/** A key of the `steps` table that carries the type of its value. */
export type StepKey<T> = string & { value?: T };
export const key = <T>(...parts: (string | number)[]): StepKey<T> => parts.join('/');

export const stepKeys = {
  prepared: key<Prepared>('prepared'),
  cleanParts: 'clean/',
  cleanPart: (target: Hash, part: number) => key<CleanPart>('clean', target, part),
  originals: key<Hash[]>('originals'),
  measures: (baseline: Hash) => key<Measure[]>('measures', baseline),
  trainerCheck: key<{ device: string }>('trainer'),
  search: (search: string) => key<SearchPlan>('search', search),
  sharedOut: 'generation/',
  /** The prefix of a search's unfinished shared-out generation, which is removed when that is done. */
  generations: (search: string) => `generation/${search}/`,
  trials: (search: string, generation: number) => key<PlannedGeneration>('generation', search, generation, 'trials'),
  /** The plan's time is in the key, so that results for a plan that a change has replaced are never read. */
  shard: (search: string, { startedAt }: PlannedGeneration, shard: number) =>
    key<{ results: TrialResult[]; seconds: number }>('generation', search, startedAt, shard),
  /** The prefixes of a search's pruned and confirmed recipes, and of the hunt that starts from them. */
  findings: (search: string) => [`pruned/${search}/`, `confirmation/${search}/`, `hunt/${search}/`],
  pruned: (search: string, candidate: string) => key<Finalist & { queries: number }>('pruned', search, candidate),
  finalists: (search: string) => key<{ finalists: Finalist[]; corner?: Recipe; queries: number }>('finalists', search),
  confirmation: (search: string, place: number) => key<Confirmation>('confirmation', search, place),
  huntPlan: (search: string) => key<HuntPlan>('hunt', search, 'plan'),
  huntedParts: (search: string) => `hunt/${search}/part/`,
  hunted: (search: string, part: number) => key<Hunted[]>('hunt', search, 'part', part),
  injected: (round: number) => key<Recipe[]>('round', round, 'injected'),
  reviewDeadline: (round: number) => key<{ at: number }>('round', round, 'review'),
  reviewHold: (round: number) => key<{ isHeld: boolean }>('round', round, 'review-hold'),
  roundStart: (round: number) => key<RoundStart>('round', round, 'start'),
  roundStop: (round: number) => key<{ reason: StopReason | null }>('round', round, 'stop'),
  roundEnd: (round: number) => key<RoundEnd>('round', round, 'end'),
  trained: (arm: Arm, round: number) => key<Trained>('trained', arm, round),
  evaluationSteps: 'evaluation/',
  matrix: key<Crossed>('evaluation', 'matrix'),
  evaluated: key<EvaluatedModel[]>('evaluation', 'models'),
  modelScores: (model: number) => key<ModelScores>('evaluation', 'model', model),
  /** Per model and severity, 1 or 0 for each sample. */
  suiteCase: (name: string) => key<{ right: number[][][] }>('evaluation', 'suite', name),
  evaluation: key<Evaluation>('evaluation', 'result'),
  curve: (place: number) => key<MeasuredSweep>('evaluation', 'curve', place),
  signed: (model: number) => key<SignedModel>('evaluation', 'signed', model),
  promotion: key<NonNullable<RunResult['promotion']>>('promotion'),
};

const isUnder = (prefix: string): SQL => sql`starts_with(${steps.key}, ${prefix})`;

/** One run's finished work. Activities can run twice, and a retried run starts over; this makes both harmless. */
export class Steps {
  constructor(
    private readonly db: Database,
    private readonly runId: string,
    /** The run's revision when the work began. Under a later one, `once` stores nothing. */
    private readonly revision?: number,
  ) {}

  async get<T>(key: StepKey<T>): Promise<T | null> {
    const rows = await this.db
      .select({ value: steps.value })
      .from(steps)
      .where(and(eq(steps.runId, this.runId), eq(steps.key, key)));
    return (rows[0]?.value ?? null) as T | null;
  }

  async need<T>(key: StepKey<T>): Promise<T> {
    const value = await this.get(key);
    if (value === null) throw new Error(`The step "${key}" of run ${this.runId} has no result.`);
    return value;
  }

  /** The values of `keyOf(first)`, `keyOf(first + 1)` and so on, as far as they go. */
  async series<T>(keyOf: (n: number) => StepKey<T>, first: number): Promise<T[]> {
    const values: T[] = [];
    for (
      let value = await this.get(keyOf(first));
      value !== null;
      value = await this.get(keyOf(first + values.length))
    ) {
      values.push(value);
    }
    return values;
  }

  countUnder(prefix: string): Promise<number> {
    return this.db.$count(steps, and(eq(steps.runId, this.runId), isUnder(prefix)));
  }

  /** The stored result, or that of `work`. Where two attempts race, both get the winner's. */
  async once<T>(key: StepKey<T>, work: () => Promise<T>): Promise<T> {
    const stored = await this.get(key);
    if (stored !== null) return stored;
    const value = JSON.stringify(await work());
    const isCurrent = and(
      eq(runs.id, this.runId),
      this.revision === undefined ? undefined : eq(runs.revision, this.revision),
    );
    const [written] = await this.db
      .insert(steps)
      .select(sql`select ${runs.id}, ${key}::text, ${value}::text::json from ${runs} where ${isCurrent} for key share`)
      .onConflictDoNothing()
      .returning({ value: steps.value });
    return written ? (written.value as T) : this.need(key);
  }

  async replace<T>(key: StepKey<T>, value: T): Promise<void> {
    await this.db
      .insert(steps)
      .values({ runId: this.runId, key, value })
      .onConflictDoUpdate({ target: [steps.runId, steps.key], set: { value } });
  }

  remove(keys: string[]): Promise<void> {
    return this.removeWhere(inArray(steps.key, keys));
  }

  removeUnder(prefix: string): Promise<void> {
    return this.removeWhere(isUnder(prefix));
  }

  removeAllBut(prefix: string): Promise<void> {
    return this.removeWhere(not(isUnder(prefix)));
  }

  private async removeWhere(condition: SQL): Promise<void> {
    await this.db.delete(steps).where(and(eq(steps.runId, this.runId), condition));
  }
}
