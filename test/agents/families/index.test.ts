import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { Agent } from '../../../agents/families/conversation.js';
import { FAMILIES, familyNamed, generateTask, playEpisode } from '../../../agents/families/index.js';
import { scriptedAgent } from '../../../agents/solvers/scripted/index.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { average, levelOf, meanScore, oracle, parametersAt, playAll, saying, tasksOf } from './support.js';

const COUNTS: Record<string, number> = { coding: 8, optimiser: 4 };

const MANUAL = readFileSync(new URL('../../../docs/reference/agent-tasks.md', import.meta.url), 'utf8');
/** As the manual states them. */
const CALLS = {
  'hidden-profile': ({ members }) => 5 * members + 1,
  silo: ({ level, members }) => members * ([2, members - 1, 1][level - 1] + 1),
  reconfiguration: ({ history }) => history + 4,
};

describe.each(FAMILIES)('the family $name', (family) => {
  const callsOf = ({ parameters }) => CALLS[family.name]?.(parameters) ?? 1;
  const count = COUNTS[family.name] ?? 200;
  const middle = levelOf(family, 0.5);
  const corners = range(2 ** family.genes.length).map((bits) =>
    parametersAt(
      family.genes,
      family.genes.map((_, i) => (bits >> i) & 1),
    ),
  );

  it('gives the same plain data for a seed at every corner of its space, and other data for other seeds', () => {
    for (const corner of corners) {
      const tasks = range(6).map((seed) => generateTask(family, seed, corner));
      expect(JSON.parse(JSON.stringify(generateTask(family, 0, corner)))).toStrictEqual(tasks[0]);
      expect(new Set(tasks.map(({ text }) => text)).size).toBeGreaterThan(1);
    }
  });

  it.each(family.genes)('shows agents the effect of the gene $name', ({ name, min, max }) => {
    const prompts = (value: number) =>
      range(5).map((seed) => family.example(generateTask(family, seed, { ...middle, [name]: value })).prompt);
    expect(prompts(min)).not.toEqual(prompts(max));
  });

  it('refuses a gene that is missing or out of range', () => {
    const [{ name, max }] = family.genes;
    expect(() => generateTask(family, 0, {})).toThrow(UserError);
    expect(() => generateTask(family, 0, { ...middle, [name]: max + 1 })).toThrow(`"${name}"`);
  });

  it('gives the oracle full marks, in the stated number of calls from distinct seats', async () => {
    const tasks = [...tasksOf(family, count), ...[0, 1].map((unit) => generateTask(family, 1, levelOf(family, unit)))];
    for (const [i, episode] of (await playAll(tasks, oracle)).entries()) {
      expect(episode, JSON.stringify(tasks[i])).toMatchObject({ score: 1, solved: true });
      for (const measure of Object.keys(episode.measures)) expect(MANUAL).toContain(`\`${measure}\``);
      expect(new Set(episode.transcript.map(({ seat }) => seat)).size).toBe(callsOf(tasks[i]));
    }
  });

  it('gives the guesser chance', async () => {
    const tasks = tasksOf(family, count);
    const chance = average(tasks.map((task) => task.chance));
    const score = await meanScore(tasks, scriptedAgent({ kind: 'guesser' }));
    expect(Math.abs(score - chance)).toBeLessThanOrEqual(3 * Math.sqrt((chance * (1 - chance)) / count));
  });

  it('gives nothing, with a reason, for an empty reply or a list of all answers', async () => {
    const everything =
      'ANSWER: 0 1 2 3 4 5 6 7 8 9 red blue red blue red blue red Aspen Birch Cedar Elm Hazel Juniper Larch Maple Rowan Willow';
    for (const reply of ['', 'null', everything]) {
      for (const episode of await playAll(tasksOf(family, count / 4), saying(reply))) {
        expect(episode).toMatchObject({ score: 0, solved: false, failure: expect.stringMatching(/\w/) });
      }
    }
  });

  it('lets a failed call through, unscored', async () => {
    const task = generateTask(family, 0, middle);
    let calls = 0;
    const failing: Agent = (messages, call) =>
      ++calls === callsOf(task) ? Promise.reject(new Error('503')) : oracle(messages, call);
    await expect(playEpisode(task, failing)).rejects.toThrow('503');
  });

  it('gives the same episode whichever reply comes first', async () => {
    const task = generateTask(family, 3, middle);
    let wait = 20;
    const slow: Agent = async (messages, call) => {
      await new Promise((resolve) => setTimeout(resolve, Math.max(0, wait--)));
      return oracle(messages, call);
    };
    expect(await playEpisode(task, slow)).toEqual(await playEpisode(task, oracle));
  });

  it('has worked examples and single questions whose answers the oracle finds too', async () => {
    const ask = (content: string) => oracle([{ role: 'user', content }], { seat: 'solver', maxTokens: 100 });
    for (const task of tasksOf(family, count / 4)) {
      const { prompt, reply } = family.example(task);
      const single = family.singleTurn?.(task);
      if (single) {
        expect(await ask(single.input)).toBe(`ANSWER: ${single.target}`);
        expect(reply.endsWith(await ask(prompt))).toBe(true);
      } else expect((await playEpisode(task, saying(reply))).score).toBe(1);
    }
  });
});

it('names the families when asked for an unknown one', () => {
  expect(() => familyNamed('sums')).toThrow(/reasoning, hidden-profile/);
});
