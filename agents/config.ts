import { z } from 'zod';
import { parseSettings } from '../core/config/check.js';
import { LIMITS } from '../core/config/limits.js';
import { limitsSchema } from '../core/config/requirements.js';
import { listOf, optionalSection, whole } from '../core/config/schema.js';
import { withoutExcluded } from '../core/recipes/recipe.js';
import type { CommonConfig } from '../core/run/run.js';
import { UserError } from '../core/util/errors.js';
import type { GivenConfig } from '../engine/config-file.js';
import { FAMILIES } from './families/index.js';
import { TaskSpace } from './families/task-space.js';
import { GRADERS } from './own-tasks/task.js';
import { OBJECTIVES } from './result.js';
import { scriptedSettings } from './solvers/solver.js';

export const AGENT_DOMAIN = 'agent';
export const AGENT_WORKFLOW = 'agentRun';

const name = z.string().min(1).max(100);

const modelSchema = z.strictObject({
  agent: name,
  name: name.optional(),
  prompt: z.string().min(1).max(50_000).optional(),
  temperature: z.number().min(0).max(2).default(0),
  truncated: z.enum(['unscored', 'score']).default('unscored'),
  pricePerMillion: z.number().min(0).optional(),
});

const tasks = z.strictObject({
  families: listOf(z.enum(FAMILIES.map((family) => family.name))).default([]),
  ranges: z.record(z.string(), z.record(z.string(), listOf(z.number()))).default({}),
  survey: whole(2, 5000).default(48),
  threshold: z.number().gt(0).lt(1).default(0.5),
  checks: whole(0, 1000).default(12),
  environment: name.optional(),
  grader: z.enum(GRADERS).optional(),
  judge: name.optional(),
  trials: whole(1, 16).optional(),
  maxTurns: whole(1, 200).optional(),
});

const search = z.strictObject({
  objective: z.enum(OBJECTIVES).optional(),
  strategy: z.enum(['genetic', 'random']).default('genetic'),
  challenger: name.optional(),
  writer: name.optional(),
  maxLength: whole(1, LIMITS.recipeSteps).optional(),
  generations: whole(1, 10_000).optional(),
  queries: whole(1, 1e12).optional(),
  population: whole(2, 100).default(8),
  firstSamples: whole(2, 1000).default(10),
  maxSamples: whole(2, 1000).default(30),
  finalists: whole(1, 100).default(4),
  confirmSamples: whole(2, 5000).default(40),
  exclude: listOf(z.string()).default([]),
  startFrom: listOf(z.string().min(1)).default([]),
});

const harden = z.strictObject({
  rounds: whole(1, 100).default(3),
  method: z.enum(['prompt', 'trainer']).default('prompt'),
  examplesPerRound: whole(0, 20).default(2),
  maxExamples: whole(1, 100).default(8),
  advice: z.boolean().default(true),
  trainSamples: whole(1, 100_000).default(400),
});

const section = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value ?? {}, schema);

export const agentConfigSchema = z.strictObject({
  name: name.optional(),
  domain: z.string(),
  models: z.array(modelSchema).max(LIMITS.targets).default([]),
  seed: z.number().int().default(0),
  data: z.strictObject({ test: listOf(z.string().min(1)) }).optional(),
  require: limitsSchema.optional(),
  tasks: section(tasks),
  search: section(search),
  harden: optionalSection(harden),
  budget: section(z.strictObject({ tokens: whole(1, 1e12).optional() })),
});

export type AgentConfig = z.output<typeof agentConfigSchema>;

/** The config of a run on the user's own tasks, or on those of an environment. */
export type OwnConfig = AgentConfig & { tasks: { trials: number; maxTurns: number }; search: { maxLength: number } };

const OWN_DEFAULTS = {
  tasks: { survey: 200, trials: 2, maxTurns: 24 },
  search: { maxLength: 4, firstSamples: 3, maxSamples: 27, confirmSamples: 100 },
};
const OWN_GENERATIONS = 8;
const ONLY_OWN = [
  'tasks.grader',
  'tasks.judge',
  'tasks.trials',
  'tasks.maxTurns',
  'search.writer',
  'search.maxLength',
  'require.minRobustAccuracy',
];
const ONLY_GENERATED = ['tasks.families', 'tasks.ranges', 'search.challenger', 'search.objective', 'harden'];

export const hasOwnTasks = ({ data, tasks }: AgentConfig): boolean => Boolean(data?.test.length || tasks.environment);

/** Such a config has had its defaults filled in. */
export const ownConfigOf = (config: AgentConfig): OwnConfig => config as OwnConfig;

function withOwnDefaults(config: AgentConfig, given: Partial<Record<'tasks' | 'search', object | null>>): AgentConfig {
  const filled = (section: 'tasks' | 'search'): object =>
    Object.fromEntries(
      Object.entries(OWN_DEFAULTS[section]).filter(([key]) => !Object.hasOwn(given[section] ?? {}, key)),
    );
  const generations = config.search.generations ?? (config.search.queries ? undefined : OWN_GENERATIONS);
  return {
    ...config,
    tasks: { ...config.tasks, ...filled('tasks') },
    search: { ...config.search, ...filled('search'), generations },
  };
}

function checkMode(config: AgentConfig): void {
  const isSet = (path: string): boolean => {
    const value = path.split('.').reduce<unknown>((tree, key) => (tree as Record<string, unknown>)?.[key], config);
    return value !== undefined && (typeof value !== 'object' || Object.keys(value ?? {}).length > 0);
  };
  const stray = (hasOwnTasks(config) ? ONLY_GENERATED : ONLY_OWN).find(isSet);
  if (!stray) return;
  throw new UserError(
    hasOwnTasks(config)
      ? `${stray} is for the generated families, and this run has tasks of your own. Take it out.`
      : `${stray} is for tasks of your own. Give them with --data or tasks.environment, or take it out.`,
  );
}

/** Of a config that was checked before it was stored. */
export function agentConfigOf(stored: CommonConfig): AgentConfig {
  return agentConfigSchema.parse(stored);
}

/** An address or a key that is given as an agent's name must not reach the database, nor this message. */
function checkAgentName(agent: string, where: string): void {
  if (/:\/\/|^sk-/.test(agent)) {
    throw new UserError(
      `${where} is an address or a key. Those go in the file that AEB_AGENTS names (docs/reference/agents.md); give the agent's name here.`,
    );
  }
  scriptedSettings(agent);
}

/** The agents that serve the run, each with the key that names it. */
export function helpersOf({ search, tasks }: AgentConfig): [key: string, agent: string][] {
  const named = { 'search.challenger': search.challenger, 'search.writer': search.writer, 'tasks.judge': tasks.judge };
  return Object.entries(named).flatMap(([key, agent]) => (agent ? [[key, agent]] : []));
}

function check(config: AgentConfig): void {
  const { models, tasks, search } = config;
  checkMode(config);
  if (models.length === 0) throw new UserError('No agent is given: pass --model NAME, or list one under "models".');
  for (const [place, { agent }] of models.entries()) checkAgentName(agent, `models.${place}.agent`);
  for (const [where, agent] of helpersOf(config)) checkAgentName(agent, where);
  const names = models.map(({ name, agent }) => name ?? agent);
  const twice = names.find((each, place) => names.indexOf(each) < place);
  if (twice) throw new UserError(`Two models are called "${twice}". Give each a "name" of its own.`);
  if (!hasOwnTasks(config))
    withoutExcluded(
      new TaskSpace(tasks).operators,
      search.exclude,
      FAMILIES.map((family) => family.name),
    );
  if (search.objective === 'separation' && models.length < 2)
    throw new UserError('search.objective is separation, which compares agents. List a second one, or use frontier.');
  if (search.challenger && (search.strategy === 'random' || search.startFrom.length > 0))
    throw new UserError(
      'A search.challenger proposes all the tasks. Remove it, or search.strategy and search.startFrom.',
    );
  if (search.queries !== undefined && search.queries < search.firstSamples * models.length) {
    throw new UserError(
      `search.queries is ${search.queries}, and one variant takes ${search.firstSamples * models.length} episodes. Raise it, or lower search.firstSamples.`,
    );
  }
}

export function parseAgentConfig(raw: unknown): AgentConfig {
  const { settings, given } = parseSettings(raw, agentConfigSchema);
  const config = hasOwnTasks(settings) ? withOwnDefaults(settings, given as object) : settings;
  check(config);
  return config;
}

export function checkedAgentConfig({ inFull }: GivenConfig): AgentConfig {
  return parseAgentConfig(
    inFull({ modelKey: 'agent', pathKeys: ['search.startFrom', 'data.test'], textKeys: ['models.prompt'] }),
  );
}
