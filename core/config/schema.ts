import { z } from 'zod';
import { LIMITS } from './limits.js';
import { requireSchema } from './requirements.js';

const share = z.number().min(0).max(1);
export const whole = (min: number, max: number) => z.number().int().min(min).max(max);
const path = z.string().min(1);
export const listOf = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), z.array(item).max(1000));
const classNames = z.union([path, z.array(z.union([z.string(), z.number()]).pipe(z.coerce.string())).min(2)]);

export const DEFAULT_DOMAIN = 'image';
export const CONTROLS = ['static', 'standard', 'random', 'worst-of-k'] as const;
export const GATE_SCOPES = ['every', 'undeclared', 'combinations', 'none'] as const;
export const SCORE_KINDS = ['logits', 'probabilities', 'binary-logit', 'binary-probability'] as const;

const model = z.strictObject({
  path,
  name: z.string().min(1).max(100).optional(),
  output: z.string().optional(),
  scores: z.enum(SCORE_KINDS).optional(),
  labels: classNames.optional(),
});

const data = z.strictObject({
  test: listOf(path).refine((paths) => paths.length > 0, 'name at least one file or folder'),
  train: listOf(path).default([]),
  labels: classNames.optional(),
  labelOrder: z.enum(['number', 'text']).optional(),
  labelled: z.boolean().optional(),
  encoding: z.string().min(1).optional(),
  groups: listOf(z.string().min(1)).default([]),
  cluster: z.union([z.string().min(1), z.literal(false)]).optional(),
  maxSamples: z.union([whole(20, LIMITS.samples), z.literal('all')]).optional(),
  splitSeed: z.number().int().default(0),
  maxUnreadable: share.default(0.1),
  minAccuracy: share.optional(),
});

const search = z.strictObject({
  mode: z.enum(['recipes', 'per-sample']).default('recipes'),
  strategy: z.enum(['genetic', 'random']).default('genetic'),
  objective: z.enum(['flips', 'disparity']).default('flips'),
  generations: whole(1, 1_000_000).optional(),
  queries: whole(1, 1e12).optional(),
  patience: whole(1, 1e12).optional(),
  population: whole(2, LIMITS.population).default(32),
  minFidelity: share.default(0.8),
  gate: z.enum(GATE_SCOPES).optional(),
  exclude: listOf(z.string()).default([]),
  select: listOf(z.enum(['class', 'low-margin', 'group'])).default([]),
  maxLength: whole(1, LIMITS.recipeSteps).default(4),
  firstSamples: whole(1, 100_000).optional(),
  maxSamples: whole(1, 100_000).default(432),
  repair: z.boolean().optional(),
  racing: z.boolean().default(true),
  phylogeny: z.boolean().optional(),
  surrogate: z.boolean().default(true),
  collectives: z.boolean().default(false),
  weights: z
    .strictObject({
      challenge: share.default(0.6),
      diversity: share.default(0.3),
      complexity: share.default(0.1),
      novelty: share.default(0),
    })
    .prefault({}),
  adaptiveWeights: z.boolean().default(false),
  targetDiversity: share.default(0.3),
  selection: z.enum(['tournament', 'rank']).default('tournament'),
  tournamentSize: whole(1, 100).default(4),
  rankPressure: z.number().min(1).max(2).default(2),
  crossoverRate: share.default(0.3),
  elites: whole(0, 100).default(2),
  finalists: whole(1, 100).default(12),
  finalistSamples: whole(1, 100_000).optional(),
  confirmSamples: whole(1, 100_000).optional(),
  curveQueries: whole(0, 1e12).optional(),
  huntSamples: whole(1, 100_000).optional(),
  queriesPerSample: whole(1, 100_000).default(300),
  control: z.boolean().default(false),
  startFrom: listOf(path).default([]),
  novelAgainst: listOf(path).default([]),
});

const harden = z.strictObject({
  rounds: whole(1, 1000).default(3),
  epochsPerRound: z.number().positive().max(1000).optional(),
  controls: listOf(z.enum(CONTROLS)).default(['standard', 'random', 'worst-of-k']),
  maxCleanDrop: share.default(0.03),
  maxMinutes: z.number().positive().optional(),
  patience: whole(1, 1000).default(3),
  minGain: share.default(0.01),
  learningRate: z.number().positive().optional(),
  batchSize: whole(2, 4096).default(64),
  changedShare: z.number().gt(0).max(1).default(0.9),
  evolvedShare: share.default(0.7),
  views: whole(1, 16).default(1),
  distillation: z.number().min(0).optional(),
  anchor: z.number().min(0).lt(1).optional(),
  checkpointSeconds: z.number().positive().default(30),
});

const evaluation = z.strictObject({
  samples: whole(1, 100_000).optional(),
  corruptions: z.boolean().default(true),
  outside: listOf(path).default([]),
  attackSamples: whole(0, 100_000).optional(),
  attackQueries: whole(1, 100_000).default(200),
});

const SECTIONS = { model, data, search, harden, evaluation };
type Sections = typeof SECTIONS;

/** The keys that a domain or a task adds to each section, and its own defaults for the common keys. */
export type ConfigOptions = { [Name in keyof Sections]?: z.ZodRawShape } & {
  defaults?: { [Name in keyof Sections]?: Partial<z.output<Sections[Name]>> } & {
    /** The default preset. Without one it is `all`. */
    conditions?: (config: RunConfig) => string | undefined;
    /** Whether that domain's presets but `all` leave a single operator ungated, since their ranges keep it labelable. */
    vouchesForSingles?: true;
    /** Defaults of the search that depend on other keys. */
    searchFor?: (config: RunConfig) => Partial<SearchConfig>;
  };
};

/** `harden:` with nothing under it, or `harden: true`, asks for the section with its defaults. */
export function optionalSection<T extends z.ZodType>(section: T) {
  const switched = (value: unknown): unknown => (value === null || value === true ? {} : value || undefined);
  return z.preprocess(switched, section.optional());
}

function schemaOf({ model, data, search, harden, evaluation }: Sections) {
  return z.strictObject({
    name: z.string().min(1).max(100).optional(),
    domain: z.string().default(DEFAULT_DOMAIN),
    task: z.string().min(1).optional(),
    models: z.array(model).min(1).max(LIMITS.targets),
    data,
    // Checked against the operators, which are known only once the model is open.
    conditions: z.union([z.string().min(1), z.record(z.string(), z.unknown())]).optional(),
    require: requireSchema.optional(),
    seed: z.number().int().default(0),
    search: z.preprocess((value) => value ?? {}, search),
    review: z.enum(['optional', 'required']).default('optional'),
    reviewTimeoutMinutes: z.number().positive().max(525_600).default(1440),
    harden: optionalSection(harden),
    evaluation: optionalSection(evaluation),
  });
}

/** A run's settings with the defaults filled in. The keys of the domain and of the task ride along, and those read them. */
export type RunConfig = z.output<ReturnType<typeof schemaOf>>;
export type ModelConfig = z.output<typeof model>;
export type DataConfig = z.output<typeof data>;
export type SearchConfig = z.output<typeof search>;
export type HardenConfig = z.output<typeof harden>;
export type EvaluationConfig = z.output<typeof evaluation>;
export type Control = (typeof CONTROLS)[number];
export type ScoreKind = (typeof SCORE_KINDS)[number];

export function searchDefaults(): SearchConfig {
  return search.parse({});
}

/** A domain's options with a task's. Where both have a key or a default, the domain's stands. */
export function mergeOptions(task: ConfigOptions, domain: ConfigOptions): ConfigOptions {
  const bySection = <T extends { [Name in keyof Sections]?: object }>(under: T | undefined, over: T | undefined): T => {
    const names = Object.keys(SECTIONS) as (keyof Sections)[];
    return { ...over, ...Object.fromEntries(names.map((name) => [name, { ...under?.[name], ...over?.[name] }])) } as T;
  };
  return { ...bySection(task, domain), defaults: bySection(task.defaults, domain.defaults) };
}

export function configSchema(options: ConfigOptions): z.ZodType<RunConfig> {
  const sections = (Object.keys(SECTIONS) as (keyof Sections)[]).map((name) => {
    const section: z.ZodObject<Record<string, z.ZodType>> = SECTIONS[name];
    const defaults = Object.entries(options.defaults?.[name] ?? {}).map(([key, value]) => [
      key,
      section.shape[key].default(value),
    ]);
    return [name, section.extend({ ...Object.fromEntries(defaults), ...options[name] })];
  });
  return schemaOf(Object.fromEntries(sections));
}
