import { z } from 'zod';
import { LIMIT_NAMES } from '../core/config/requirements.js';
import { commonChallenge, commonModel, commonResultSchema, commonRound } from '../core/result/common.js';
import { estimate, maybe, measure, number, rate } from '../core/result/parts.js';
import { OUTCOMES } from '../core/verdict/outcome.js';

export const OBJECTIVES = ['separation', 'frontier'] as const;

const standing = z.object({
  model: z.string(),
  score: estimate
    .nullable()
    .describe('On the survey, the families weighing the same; null if under half of one is scored'),
  evolvedScore: estimate.nullable().describe("On the challenges' fresh tasks"),
  families: z.array(
    z.object({ family: z.string(), score: estimate.nullable(), solved: rate.nullable(), measures: z.array(measure) }),
  ),
});

const gap = z.object({
  difference: estimate.nullable().describe('Of the scores, task by task'),
  tasksNeeded: maybe.describe('For a gap like this one to clear its 95% interval; null where it points the other way'),
});

const neighbours = z.object({ better: z.string(), worse: z.string(), survey: gap, evolved: gap });

const variant = z.object({
  id: z.string().describe('generation.slot'),
  parents: z.array(z.string()),
  family: z.string(),
  parameters: z.record(z.string(), number),
  tasks: number,
  merit: number.describe('By the objective, on the search split'),
  challenge: z.string().nullable().describe('Its id in `challenges`, if it is one'),
});

const challengeScores = z.object({
  id: z.string(),
  scores: z.array(estimate.nullable()).describe('For each target'),
  diagnosticity: maybe.describe('The share of the variance between the targets that is not noise; null for one target'),
  separation: maybe.describe('The same for each two neighbours, averaged'),
});

const axis = z.object({ gene: z.string(), bins: z.array(z.object({ from: number, to: number })) });

const cell = z.object({
  success: estimate.nullable().describe('Null where no task is near'),
  region: z.enum(['above', 'below', 'unsure']).describe('Where the whole interval lies against the threshold'),
});

const map = z.object({
  family: z.string(),
  axes: z.array(axis).describe('The one or two genes that matter most'),
  targets: z.array(
    z.object({
      bandwidth: number,
      cells: z.array(cell).describe('Row by row of the first axis'),
      above: rate.nullable().describe('Success on fresh tasks from the cells above the threshold'),
      below: rate.nullable(),
    }),
  ),
});

const failure = z.object({
  model: z.string(),
  family: z.string(),
  variant: z.string(),
  reason: z.string(),
  alike: number.describe("How many of the agent's held-out failures in this family are of this sort"),
  of: number,
  transcript: z.array(z.object({ seat: z.string(), prompt: z.string(), reply: z.string() })),
});

const proposal = z.object({
  round: number,
  id: z.string().describe('generation.slot'),
  text: z.string().describe('The program, or why it is malformed'),
  successRate: maybe,
  reward: maybe.describe('-1 if malformed; null if it was not scored'),
});

const improvement = z.object({
  coefficient: estimate.nullable().describe("Score gained per round on the first round's held-out tasks"),
  rounds: z.array(
    z.object({ round: number, score: estimate.nullable(), kept: z.boolean(), change: z.string(), tokens: number }),
  ),
});

const usage = z.object({
  model: z.string(),
  episodes: number,
  calls: number,
  tokens: number.describe('As the agent reports them, else a quarter of the characters'),
  unscored: z.record(z.string(), number).describe('Episodes that a failed call left out of every figure, by cause'),
});

const passK = z
  .array(maybe)
  .describe('For k from 1 up to tasks.trials: the chance that k trials of a task all succeed');

const reliability = z.object({
  model: z.string(),
  unchanged: passK,
  challenges: z.array(passK).describe('On the held-out tasks that it solves unchanged, in the order of `challenges`'),
  repeatFlips: rate.nullable().describe('Solved tasks that fail when they are merely played again'),
  robust: rate.nullable().describe('Held-out tasks that are solved unchanged and under every challenge'),
  tokensPerEpisode: maybe.describe('These four are of the unchanged tasks'),
  callsPerEpisode: maybe,
  tokensPerSolved: maybe,
  pricePerSolved: maybe.describe('Null without pricePerMillion'),
});

const check = z.object({
  model: z.string(),
  name: z.enum(LIMIT_NAMES),
  limit: number,
  outcome: z.enum(OUTCOMES),
  measured: rate.nullable(),
  message: z.string(),
});

const findings = z.object({
  isOwn: z
    .boolean()
    .describe(
      "Whether the tasks are the user's own. A flip is then a task that is solved unchanged, and failed changed",
    ),
  reliability: z.array(reliability).describe('Empty for generated tasks'),
  objective: z.enum(OBJECTIVES),
  families: z.array(z.object({ name: z.string(), summary: z.string(), tasks: number, chance: maybe })),
  standings: z.array(standing).describe('In the order of `models`'),
  ranking: z.array(z.string()).describe('By score, the best first'),
  neighbours: z.array(neighbours),
  challenges: z.array(challengeScores).describe('In the order of `challenges`'),
  archive: z.array(variant).describe("The first round's variants, the best first"),
  threshold: number,
  maps: z.array(map),
  failures: z.array(failure),
  proposals: z.array(proposal).describe('Empty without search.challenger'),
  improvement: improvement.nullable(),
  usage: z.array(usage),
  budget: z.object({ tokens: number, spent: number }).nullable(),
});

export const challengeSchema = commonChallenge.extend({
  family: z.string(),
  flipRate: number.describe('The share of the episodes on fresh tasks that fail, averaged over the agents'),
  validShare: number.describe('The share of those episodes that are scored, averaged over the agents'),
  targets: z
    .array(
      z.object({
        flips: rate.nullable().describe('Failed episodes, over the scored ones'),
        accuracyUnderChange: rate.nullable().describe('Solved episodes, over the scored ones'),
        valid: rate.nullable().describe('Scored episodes, over all'),
      }),
    )
    .describe('For each agent'),
});

const model = commonModel.extend({
  group: z.enum(['original', 'hardened']),
  file: z.string().describe("The agent's prompt and worked examples, as JSON"),
  cleanAccuracy: maybe.describe(
    'The share of the scored survey that it solves, or of all of it if under half is scored',
  ),
});

export const agentResultSchema = commonResultSchema.extend({
  verdict: z.object({
    outcome: z.enum(OUTCOMES).nullable().describe('Null without require'),
    checks: z.array(check),
    summary: z.array(z.string()).describe('The findings, in a few sentences'),
  }),
  models: z.array(model),
  challenges: z.array(challengeSchema).describe("Against the user's own agents, in the search's order, best first"),
  rounds: z.array(commonRound.extend({ challenges: z.array(challengeSchema) })).describe('Empty without harden'),
  benchmark: z.object({
    difficulty: maybe.describe("The mean of the challenges' flip rates"),
    distinctFailures: number.describe("The challenges' tasks that an agent fails"),
    queriesPerFailure: maybe,
  }),
  tasks: findings,
});

export type AgentResult = z.output<typeof agentResultSchema>;
export type AgentChallenge = z.output<typeof challengeSchema>;
export type Findings = z.output<typeof findings>;
export type Axis = z.output<typeof axis>;
export type Cell = z.output<typeof cell>;
export type CapabilityMap = z.output<typeof map>;
export type Standing = z.output<typeof standing>;
export type TypicalFailure = z.output<typeof failure>;
export type ProposalResult = z.output<typeof proposal>;
export type Reliability = z.output<typeof reliability>;
export type AgentCheck = z.output<typeof check>;
export type Usage = z.output<typeof usage>;
export type Objective = (typeof OBJECTIVES)[number];
