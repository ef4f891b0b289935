import type { Control } from '../core/config/schema.js';
import type { Arm } from '../core/hardening/arms.js';
import type { OperatorSpec } from '../core/recipes/operator.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { Diagnosis } from '../core/result/diagnosis.js';
import type {
  Challenge,
  Figures,
  Group,
  Measure,
  ModelEvaluation,
  RoundTraining,
  RunResult,
  StopReason,
} from '../core/result/schema.js';
import type { Budget } from '../core/run/budget.js';
import type { Outcomes } from '../core/samples/outcomes.js';
import type { Where } from '../core/samples/subgroups.js';
import type { Baseline, Hash, StoredModel, Target } from '../core/samples/target.js';
import type { PerSampleResult } from '../core/search/per-sample/search.js';
import type { Finalist } from '../core/search/pruning.js';
import type { Trial, TrialResult } from '../core/search/racing/trials.js';
import type { SearchSpace } from '../core/search/space.js';
import type { OperatorStats } from '../core/search/variation/operator-stats.js';
import type { Case } from '../core/verdict/cases.js';
import type { StoredComparison } from '../core/verdict/comparison.js';
import type { Sweep } from '../core/verdict/curves.js';
import { manyOf, oneOf } from './results.js';
import { budget, roundLimit, roundOutcome, searchOrigin, searchOutcome, searchState, targets } from './sources.js';

export interface Prepared {
  targets: Target[];
  /** Those that every target can take, less the excluded ones. */
  operators: OperatorSpec[];
  budget: Budget;
  /** Whether the domain has figures of its own. */
  hasMeasures: boolean;
  data: NonNullable<RunResult['data']>;
  /** While the targets have only the first part of a draw: what is left to read, and a hash of the data's classes. */
  unread?: { samples: number; secondsEach: number; labels: Hash };
  /** The targets as they were on that part, once the rest is read. */
  firstPart?: Target[];
  /** `data.train` in the first target's view. */
  trainDataset: Hash | null;
  /** On one core, averaged over the targets. It sizes shards and forecasts, never results. */
  secondsPerQuery: number;
  probeQueries: number;
  versions: Record<string, string>;
}

export type CleanPart = Pick<Baseline, 'predictions' | 'passed' | 'parts' | 'margins'>;

export interface SearchPlan {
  space: SearchSpace;
  baselines: Hash[];
  /** The same targets on the first part of a draw, where the search began on that. All its generations stay on it. */
  firstPart?: Hash[];
}

export interface GenerationPlan {
  trials: Trial[];
  /** Places among the pieces of the trials. */
  shards: number[][];
  rejected: Recipe[];
  startedAt: number;
}

export interface ScoredShard {
  results: TrialResult[];
  seconds: number;
}

export interface Finalists {
  finalists: Finalist[];
  /** The worst joint corner of the conditions, before pruning. */
  corner?: Recipe;
  /** So many held-out samples settled that the first one fails the run, and all final figures rest on them. */
  failedAfter?: number;
  /** The search had stopped gaining, and did not spend its budget. */
  endedEarly?: true;
  queries: number;
}

export interface Confirmation {
  challenge: Challenge;
  /** One for each target, on held-out samples. */
  outcomes: Outcomes[];
  /** With groups: for each target, the subgroup that the recipe flips most on the search split. */
  subgroups?: { where: (Where | null)[]; queries: number };
}

export interface PerSamplePlan {
  /** How many held-out samples it covers, right or wrong. */
  samples: number;
  parts: { target: number; samples: number[] }[];
  recipes: Recipe[];
  rejected: Recipe[];
  operatorStats: OperatorStats;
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
  /** The model that hardening goes on with: the round's own, or after a rollback the one before it. */
  baseline: Hash;
  /** In a first round against several targets: its finalists' best flip rate on the one that is trained. */
  ownFlipRate?: number;
  queries: number;
}

export interface Trained {
  model: StoredModel;
  steps: number;
  learningRate: number;
  /** Absent where an earlier release trained, by the config's. */
  anchor?: number;
  loss: number | null;
  seconds: number;
  /** Forward passes spent on choosing the worst of several changes, and the blend. */
  selectionQueries: number;
}

export interface RoundMatrix {
  matrix: RunResult['matrix'];
  /** The id of each column's challenge. Empty in a run of the first release. */
  challenges: (string | null)[];
  queries: number;
}

export interface EvaluatedModel {
  group: Group;
  baseline: Hash;
  /** The control that trained the hardened model, where it did better than the evolved recipes. */
  trainedBy?: Control;
}

export interface ModelScores {
  figures: Omit<ModelEvaluation, 'corruptions'>;
  /** Under the model's worst recipe on each split. The search split picks the subgroup that the held-out one reports. */
  worst: { search: Outcomes; heldOut: Outcomes } | null;
  /** The ids of the challenges that every model has met. Absent where the first release evaluated, which pooled none. */
  pooled?: string[];
  /** Those of them, and its own worst fresh ones, that no search had confirmed against this model. */
  met: (Case & { foundAgainst: Group })[];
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
export interface ExtraCases {
  further: Case[];
  /** The worst challenge of several steps, with each step on its own. */
  combination: { id: string; alone: Case[] } | null;
  /** By the id of a case: its changes that the gate turned away, put to the model all the same. */
  gatedOut: Record<string, Outcomes>;
  queries: number;
}

export interface Evaluation {
  models: ModelEvaluation[];
  comparisons: StoredComparison[];
  queries: number;
}

/**
 * Every kind of result that a run stores: the type of its value, the parts of its key, and what it is derived from.
 * Kinds and keys are stored, so a change to either, or to a source, needs a migration.
 */
export const kinds = {
  prepared: oneOf<Prepared>('prepared', targets),
  /** Keyed by a hash of the target, so a change of targets leaves it true. */
  cleanPart: manyOf<CleanPart, [target: Hash, part: number]>('clean-part', null),
  originals: oneOf<Hash[]>('originals', targets),
  measures: manyOf<Measure[], [baseline: Hash]>('measures', targets),
  trainerCheck: oneOf<{ device: string }>('trainer-check', targets),

  searchPlan: manyOf<SearchPlan, [search: string]>('search-plan', searchOrigin),
  generationPlan: manyOf<GenerationPlan, [search: string, generation: number]>('generation-plan', searchState),
  /** The plan's time is in the key, so that results for a plan that a change has replaced are never read. */
  shard: manyOf<ScoredShard, [search: string, plannedAt: number, shard: number]>('shard', searchState),
  pruned: manyOf<Finalist & { queries: number }, [search: string, candidate: string]>('pruned', searchOutcome),
  finalists: manyOf<Finalists, [search: string]>('finalists', searchOutcome),
  confirmation: manyOf<Confirmation, [search: string, place: number]>('confirmation', searchOutcome),
  perSamplePlan: oneOf<PerSamplePlan>('per-sample-plan', roundOutcome(1)),
  perSamplePart: manyOf<PerSampleResult[], [part: number]>('per-sample-part', roundOutcome(1)),

  injected: manyOf<Recipe[], [round: number]>('injected', targets),
  roundStart: manyOf<RoundStart, [round: number]>('round-start', targets),
  reviewDeadline: manyOf<{ at: number }, [round: number]>('review-deadline', roundOutcome),
  reviewHold: manyOf<{ isHeld: boolean }, [round: number]>('review-hold', targets),
  roundStop: manyOf<{ reason: StopReason | null }, [round: number]>('round-stop', roundLimit),
  trained: manyOf<Trained, [arm: Arm, round: number]>('trained', targets),
  roundEnd: manyOf<RoundEnd, [round: number]>('round-end', targets),

  roundMatrix: oneOf<RoundMatrix>('round-matrix', budget),
  /** The user's models and each arm's, in the order of their fresh searches. */
  searchedModels: oneOf<EvaluatedModel[]>('searched-models', budget),
  /** The same, with the best trained one as the hardened model. */
  evaluatedModels: oneOf<EvaluatedModel[]>('evaluated-models', budget),
  modelScores: manyOf<ModelScores, [model: number]>('model-scores', budget),
  /** Per model and severity, 1 or 0 for each sample. */
  suiteCase: manyOf<{ right: number[][][] }, [name: string]>('suite-case', budget),
  evaluation: oneOf<Evaluation>('evaluation', budget),
  curve: manyOf<MeasuredSweep, [place: number]>('curve', budget),
  extraCases: manyOf<ExtraCases, [model: number]>('extra-cases', budget),
  diagnosis: manyOf<Diagnosis & { queries: number }, [model: number]>('diagnosis', budget),
  promotion: oneOf<NonNullable<RunResult['promotion']>>('promotion', targets),
};
