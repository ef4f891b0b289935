import { UserError } from '../../core/util/errors.js';
import type { Message } from '../families/conversation.js';
import type { WorkedExample } from '../families/family.js';
import { WEAKNESSES } from './scripted/clerk.js';
import type { scriptedAgent } from './scripted/index.js';

/** An agent with all that a run puts before its tasks. It is stored, so it holds no address and no key. */
export interface Solver {
  name: string;
  /** Its name in the worker's file of agents, or `scripted:KIND`. */
  agent: string;
  prompt?: string;
  temperature: number;
  truncated: 'unscored' | 'score';
  /** By family: what it has learnt between rounds. */
  lessons?: Record<string, { examples: WorkedExample[]; advice?: string }>;
  /** The round of its latest training, and the model that came of it, if that has a new name. */
  trained?: { round: number; model?: string };
}

export type ScriptedSettings = Parameters<typeof scriptedAgent>[0];

export function solverOf({
  pricePerMillion: _price,
  ...model
}: Omit<Solver, 'name'> & { name?: string; pricePerMillion?: number }): Solver {
  return { ...model, name: model.name ?? model.agent };
}

/** What goes before each message of a family's tasks. */
export function preambleOf({ prompt, lessons }: Solver, family: string): Message[] {
  const { examples = [], advice } = lessons?.[family] ?? {};
  const system = [prompt, advice].filter(Boolean).join('\n\n');
  return [
    ...(system ? [{ role: 'system', content: system } as const] : []),
    ...examples.flatMap(({ prompt, reply }): Message[] => [
      { role: 'user', content: prompt },
      { role: 'assistant', content: reply },
    ]),
  ];
}

/** An agent that serves the run and is not under test. Its usage stands under a name of its own. */
export function helperOf(agent: string, role: string): Solver {
  return { name: `${agent} as ${role}`, agent, temperature: 0, truncated: 'unscored' };
}

/** Many servers take one system message alone, so the solver's joins the task's. */
export function withSystemPrompt({ prompt }: Solver, messages: Message[]): Message[] {
  const system = [prompt, ...messages.filter(({ role }) => role === 'system').map(({ content }) => content)];
  const content = system.filter(Boolean).join('\n\n');
  return [
    ...(content ? [{ role: 'system', content } as const] : []),
    ...messages.filter(({ role }) => role !== 'system'),
  ];
}

const SKILL_PER_EXAMPLE = 0.04;

/** Null for an agent that is not one of the built-in ones. */
export function scriptedSettings(agent: string): ScriptedSettings | null {
  if (!agent.startsWith('scripted:')) return null;
  const weakness = WEAKNESSES.find((each) => agent === `scripted:clerk:${each}`);
  if (weakness) return { kind: 'clerk', weakness };
  const [, plain, graded, skill] =
    /^scripted:(?:(oracle|guesser|hoarder|clerk)|(noisy|learner):(0|1|1\.0|0?\.\d+))$/.exec(agent) ?? [];
  if (plain) return { kind: plain as ScriptedSettings['kind'] };
  if (!graded) {
    throw new UserError(
      `There is no agent "${agent}". After "scripted:" comes oracle, guesser, hoarder, noisy:SKILL or learner:SKILL, with a skill from 0 to 1; or clerk, alone or with one of :${WEAKNESSES.join(', :')}.`,
    );
  }
  // Each skill has its own luck, or the better agent would be right wherever the worse one is.
  const seed = Math.round(1e6 * Number(skill));
  return { kind: 'noisy', skill: Number(skill), seed, ...(graded === 'learner' && { learning: SKILL_PER_EXAMPLE }) };
}

/** Null for a model that takes none, and so runs at its own. */
export type SentTemperature = number | null;

export function temperatureWarnings({ name, temperature }: Solver, sent: SentTemperature): string[] {
  if (sent === temperature) return [];
  return [
    sent === null
      ? `${name} refuses temperature ${temperature} and runs at its own, so its replies can differ from run to run.`
      : `${name} runs at temperature ${sent}, which its "body" sets, and not at ${temperature}.`,
  ];
}

export function describeSolver(solver: Solver, sent: SentTemperature = solver.temperature): string {
  const { agent, prompt, lessons = {}, trained } = solver;
  const examples = Object.values(lessons).flatMap((lesson) => lesson.examples).length;
  return [
    `the agent ${agent} at ${sent === null ? 'its own temperature' : `temperature ${sent}`}`,
    prompt && 'with a system prompt',
    examples > 0 && `with ${examples} worked examples`,
    trained && `as trained in round ${trained.round}${trained.model ? ` (${trained.model})` : ''}`,
  ]
    .filter(Boolean)
    .join(', ');
}
