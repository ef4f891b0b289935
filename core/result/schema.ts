import { z } from 'zod';
import { CONTROLS, SCORE_KINDS } from '../config/schema.js';
import { recipeSchema } from '../recipes/recipe.js';
import { commonChallenge, commonModel, commonResultSchema, commonRound } from './common.js';
import { diagnosis } from './diagnosis.js';
import { fairness } from './fairness.js';
import { changedMetrics, estimate, figures, maybe, measure, metrics, number, rate } from './parts.js';
import { conditions, curve, slice, verdict, worstCase, worstCombination } from './sign-off.js';

const arm = z.enum(['evolved', ...CONTROLS]);
const group = z
  .enum(['original', 'hardened', ...arm.options])
  .describe('The hardened model is the best one that was trained. Each other trained one has the name of its arm');

const challenge = commonChallenge.extend({
  synthetic: z.boolean().optional().describe('Whether one of its steps is a change that nothing makes by accident'),
  coverage: number,
  targets: z.array(figures).describe('Held-out figures for each target'),
  measures: z.array(z.array(measure)).describe('Under this challenge, for each target'),
  metrics: z
    .array(changedMetrics.nullable())
    .optional()
    .describe('For each target, in a task without one class a sample'),
});

const fragility = z.object({ mean: maybe, max: maybe, infinite: z.boolean() });

const modelEvaluation = z.object({
  accuracy: rate.nullable(),
  macroF1: maybe,
  auc: maybe,
  fragility: fragility.describe('The Fragility Index (KL form) over the classes; lower is better'),
  fresh: z
    .object({
      description: z.string(),
      recipe: recipeSchema,
      foundAgainst: z.string(),
      flips: rate.nullable(),
      validShare: number.optional(),
      measures: z.array(measure),
    })
    .nullable()
    .describe('The worst for this model of the fresh finalists and the challenges of all the models'),
  byFamily: z.array(z.object({ family: z.string(), description: z.string(), flips: rate.nullable() })),
  seenAccuracy: maybe.describe('Under the leading challenges of the rounds'),
  freshAccuracy: maybe.describe('Under the leading fresh finalists'),
  gap: maybe.describe('seenAccuracy less freshAccuracy'),
  attack: z
    .object({ name: z.string(), success: rate.nullable(), accuracy: rate.nullable(), queries: number })
    .nullable(),
  corruptions: z
    .object({
      source: z.string(),
      samples: number,
      main: estimate.nullable(),
      extra: maybe,
      seen: maybe.describe('Over the corruptions that an operator of the run resembles'),
      unseen: maybe,
      mce: maybe,
      relativeMce: maybe,
      cases: z.array(
        z.object({
          name: z.string(),
          main: z.boolean(),
          own: z.boolean().optional().describe('Written for aeb, and no part of the published suite'),
          seen: z.boolean(),
          accuracy: z.array(number),
        }),
      ),
    })
    .nullable(),
});

const model = commonModel.extend({
  group,
  arm: arm.nullable().describe('What it was trained on; null for an original'),
  file: z.string().describe('A readable ONNX file'),
  preprocessing: z.object({ description: z.string(), view: z.unknown(), encoding: z.unknown() }),
  scores: z.enum(SCORE_KINDS),
  classNames: z.array(z.string()),
  cleanAccuracy: maybe.describe('Over all the samples that were read; null without labels'),
  metrics: metrics.describe('Clean, over all the samples that were read, as the task has them'),
  byClass: z
    .array(z.object({ name: z.string(), count: number, metrics }))
    .optional()
    .describe('The same for each class, with the number of its objects, regions or samples'),
  robustAccuracy: maybe.describe(
    'The share of held-out samples that are right when clean and under every challenge; without labels, that keep their prediction',
  ),
  robust: rate.nullable().describe('robustAccuracy with its interval'),
  worstCase: worstCase.nullable(),
  worstCombination: worstCombination.nullable(),
  slices: z.array(slice).describe('Those with a flip, the worst first'),
  diagnosis: diagnosis.optional(),
  measures: z.array(measure).describe('On clean samples, and the accuracy on each set of evaluation.outside'),
  freshFlipRate: maybe.describe('Null without a final evaluation'),
  corruptionAccuracy: maybe.describe('The mean over the main corruptions; null without a final evaluation'),
  evaluation: modelEvaluation.nullable().describe('On held-out samples'),
  training: z.object({ steps: number, seconds: number, selectionQueries: number }).nullable(),
});

const training = z.object({
  steps: number,
  learningRate: number,
  anchor: number.optional().describe("The share of the way that the weights were moved back to the user's model"),
  loss: maybe,
  kept: z.boolean().describe('False if the round was rolled back'),
  cleanDrop: number.describe("Accuracy lost against the first round's model, on the search split"),
  challenge: z.string().nullable().optional().describe('The id of the challenge that before and after are under'),
  before: figures.nullable().describe("Held-out figures under the round's first challenge"),
  after: figures.nullable(),
});

const round = commonRound.extend({
  swappedIn: z.string().nullable().describe("The user's model that replaced the latest one at the start of this round"),
  challenges: z.array(challenge),
  queriesToRegain: maybe.describe("Until the search had 90% of the last round's flip rate; null if it never did"),
  training: training.nullable().describe('Null for the closing search'),
});

export const TOUGHNESS = ['tougher', 'not tougher beyond noise', 'worse'] as const;

const comparison = z.object({
  against: group,
  outcome: z.enum(TOUGHNESS),
  robustAccuracy: estimate.nullable(),
  cleanAccuracy: estimate.nullable(),
  freshFlipRate: estimate.nullable(),
  corruptionAccuracy: estimate.nullable(),
  unseenAccuracy: estimate.nullish().describe('Over the corruptions that no operator of the run resembles'),
  attackAccuracy: estimate.nullable(),
});

const perSample = z.object({
  model: z.string(),
  alreadyWrong: number.describe('Samples that are wrong when clean, and so were not searched'),
  flips: rate.nullable().describe('Samples for which a valid flip was found, over those that are right when clean'),
  worstCaseAccuracy: rate.nullable().describe('Samples that are right when clean and held, over all'),
  queries: number,
  queriesPerSample: number.describe('The most that one sample could take'),
  queriesPerFlip: estimate.nullable().describe('All the queries, also those on samples that held, over the flips'),
  medianQueries: maybe.describe('Of the samples that flipped'),
});

export const resultSchema = commonResultSchema.extend({
  verdict,
  task: z.string(),
  flipDefinition: z.string().optional().describe('What counts as a flip, where it is not simply a wrong answer'),
  unlabelled: z.boolean().describe('If true, every flip is a changed prediction, and no figure is an accuracy'),
  conditions: conditions.nullable(),
  data: z
    .object({
      samples: number,
      drawnFrom: number.optional().describe('How many data.test has, where only a random part was read'),
      search: number,
      heldOut: number,
      train: number,
      unreadable: number,
      sha256: z.string(),
    })
    .nullable(),
  models: z.array(model),
  challenges: z.array(challenge).describe("Against the user's own models, in the search's order, best first"),
  families: z
    .array(
      z.object({
        family: z.string(),
        challenge: z.string().nullable().describe('The id of its worst challenge without another family'),
        flipRate: maybe,
        sampleFlips: maybe.describe("How many of the first model's per-sample flips use it"),
      }),
    )
    .describe('Each family of the conditions, the most harmful first'),
  curves: z.array(curve),
  perSample: z
    .array(perSample)
    .describe('For each target, on held-out samples. Empty unless search.mode is per-sample'),
  control: z
    .object({ queries: number, challenge: challenge.nullable(), difference: estimate.nullable() })
    .nullable()
    .describe("Random recipes at the same queries; the difference is the first challenge's flip rate less theirs"),
  rounds: z.array(round).describe('Empty without harden'),
  matrix: z
    .object({ rounds: z.array(number), flipRates: z.array(z.array(maybe)) })
    .nullable()
    .describe(
      "Held-out flip rates: a row for the model that each of these rounds searched, a column for each one's first challenge",
    ),
  comparisons: z.array(comparison).describe('The hardened model less each other one, with paired intervals'),
  furtherRuns: z
    .array(
      z.object({
        runId: z.string(),
        model: z.string(),
        status: commonResultSchema.shape.status,
        hardened: model.nullable(),
        comparison: comparison.nullable().describe('The hardened model less its original'),
      }),
    )
    .optional()
    .describe('With harden and several models: the run that hardens each model after the first'),
  fairness: fairness.nullable().describe('Null without data.groups'),
  benchmark: z.object({
    difficulty: maybe.describe('Accuracy lost under a challenge, averaged over challenges and targets'),
    diversity: maybe.describe("The mean Jaccard distance between two challenges' failures"),
    failureModes: maybe.describe('The effective number of (true, predicted) class pairs among the failures'),
    distinctFailures: number,
    queriesPerFailure: maybe,
  }),
  promotion: z
    .object({ promoted: z.boolean(), reason: z.string(), version: number })
    .nullable()
    .describe("A scheduled night's decision, and the champion's version after it"),
});

export type RunResult = z.output<typeof resultSchema>;
export type Challenge = z.output<typeof challenge>;
export type ChangedMetrics = z.output<typeof changedMetrics>;
export type Measure = z.output<typeof measure>;
export type PerSample = z.output<typeof perSample>;
export type { ChangeByGroup, CleanByGroup, Contrast } from './fairness.js';
export type Figures = z.output<typeof figures>;
export type ModelResult = z.output<typeof model>;
export type ModelEvaluation = z.output<typeof modelEvaluation>;
export type RoundResult = z.output<typeof round>;
export type RoundTraining = z.output<typeof training>;
export type Comparison = z.output<typeof comparison>;
export type Group = z.output<typeof group>;
export type StopReason = NonNullable<RunResult['stoppedBy']>;
