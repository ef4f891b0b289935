import type { ParameterValues } from '../../../core/recipes/operator.js';
import { range, sum, uniqueBy } from '../../../core/util/arrays.js';
import type { Random } from '../../../core/util/random.js';
import { MEMBER_NAMES } from '../family.js';

export interface Fact {
  id: number;
  option: string;
  points: number;
}

export interface Panel {
  options: string[];
  members: { name: string; facts: Fact[] }[];
}

const OPTIONS = ['Aspen', 'Birch', 'Cedar', 'Elm', 'Hazel', 'Juniper', 'Larch', 'Maple', 'Rowan', 'Willow'];

export function describeFact({ id, option, points }: Fact): string {
  return `Review ${id} gives ${option} ${points} points.`;
}

export function pooled({ members }: Panel): Fact[] {
  const facts = members.flatMap((member) => member.facts);
  return uniqueBy(facts, ({ id }) => id);
}

export function totalsOf(options: string[], facts: Fact[]): number[] {
  return options.map((option) => sum(facts.filter((fact) => fact.option === option).map(({ points }) => points)));
}

/** The position of the largest total; none in a tie. */
export function leaderOf(totals: number[]): number | undefined {
  const best = Math.max(...totals);
  return totals.indexOf(best) === totals.lastIndexOf(best) ? totals.indexOf(best) : undefined;
}

/**
 * Every member sees the same points, drawn before the winner is. The winner is then made by choosing which of them are
 * one review that all have read, and which are a separate review for each member. So a member's own facts say nothing
 * of the winner, and one task in `options` is a control, in which the apparent leader is right.
 */
export function drawPanel(parameters: ParameterValues, random: Random): { panel: Panel; winner: string } | undefined {
  const size = parameters.members;
  const slots = range(parameters.options).flatMap((option) =>
    range(parameters.facts).map(() => ({ option, points: 2 + random.int(parameters.points - 1), separate: false })),
  );
  const totals = () =>
    range(parameters.options).map((option) =>
      sum(slots.map((slot) => (slot.option === option ? slot.points * (slot.separate ? size : 1) : 0))),
    );
  const apparent = totals();
  if (leaderOf(apparent) === undefined || size * Math.min(...apparent) <= Math.max(...apparent)) return undefined;

  const winner = random.int(parameters.options);
  for (const slot of slots) slot.separate = slot.option === winner;
  for (const slot of random.shuffled(slots)) {
    if (random.chance(0.5)) continue;
    slot.separate = !slot.separate;
    if (leaderOf(totals()) !== winner) slot.separate = !slot.separate;
  }

  const options = random.shuffled(OPTIONS).slice(0, parameters.options);
  const ids = random.shuffled(range(900, 100));
  const members = random
    .shuffled(MEMBER_NAMES)
    .slice(0, size)
    .map((name, member) => {
      const facts = slots.map(({ option, points, separate }, slot) => ({
        id: ids[slot * size + (separate ? member : 0)],
        option: options[option],
        points,
      }));
      return { name, facts: random.shuffled(facts) };
    });
  return { panel: { options, members }, winner: options[winner] };
}
