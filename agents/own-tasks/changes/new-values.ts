import { Random } from '../../../core/util/random.js';
import { runSandboxed } from '../../sandbox/index.js';
import type { OwnTask } from '../task.js';

const DRAWS = 200;

/** The task with its template filled anew, and its solver's answer. A text says why there is none. */
export async function withNewValues(task: OwnTask, seed: number): Promise<OwnTask | string> {
  const { template = '', values = {}, solver, grader } = task;
  const [names, random] = [Object.keys(values), new Random('values', seed)];
  const outcome = await runSandboxed(`function solve({ ${names.join(', ')} }) { return (${solver}\n); }`, (call) => {
    // A solver turns values away, as those that do not divide, by giving null.
    for (let draw = 0; draw < DRAWS; draw++) {
      const drawn = Object.entries(values).map(([name, range]) => [
        name,
        Array.isArray(range) ? random.pick(range) : range.min + random.int(range.max - range.min + 1),
      ]);
      const answer = call('solve', Object.fromEntries(drawn));
      if (answer !== null) return { answer, drawn: new Map(drawn as [string, unknown][]) };
    }
    return null;
  });
  if (!('value' in outcome)) return `Its solver fails (${outcome.failure}).`;
  if (!outcome.value) return `Its solver gives no answer for ${DRAWS} draws of its values.`;
  const { answer, drawn } = outcome.value;
  if (typeof answer === 'object' || (grader === 'number' && typeof answer !== 'number'))
    return `Its solver gives ${JSON.stringify(answer)}, which its grader cannot use.`;
  const input = template.replace(/\{(\w+)\}/g, (whole, name: string) => String(drawn.get(name) ?? whole));
  return { ...task, input, answer: String(answer) };
}
