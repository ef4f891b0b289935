// How often a model just past its limit passes, and one well within it, in simulated runs.
// Usage: npm run bench -- verdict

import { range } from '../core/util/arrays.js';
import { percent } from '../core/util/format.js';
import { OUTCOMES } from '../core/verdict/outcome.js';
import { table } from '../system/terminal.js';
import { goal } from './harness.js';
import { type Scenario, simulatedOutcome } from './simulated-runs.js';

const RUNS = 200;
const JUST_ABOVE = 1.01;

const past = (samples: number, limit: number, more: Partial<Scenario> = {}): Scenario => ({
  samples,
  limit,
  rates: [limit * JUST_ABOVE],
  ...more,
});
const PAST: Record<string, Scenario> = {
  '100 samples': past(100, 0.1),
  '500 samples': past(500, 0.1),
  '2,500 samples': past(2500, 0.1),
  '2,500 samples, a limit of 1%': past(2500, 0.01),
  '500 samples, a limit of 50%': past(500, 0.5),
  '500 samples, eleven milder challenges too': past(500, 0.1, { rates: [0.101, ...range(11).map(() => 0.03)] }),
  '500 samples, a gate that hides most flips': past(500, 0.1, { rejected: 0.08 }),
  '100 scenes of 10 frames': past(1000, 0.1, { clusterSize: 10 }),
};
const WITHIN: Record<string, Scenario> = {
  'half the limit, 500 samples': { samples: 500, limit: 0.1, rates: [0.05] },
  'twice the limit, 500 samples': { samples: 500, limit: 0.1, rates: [0.2] },
};

const counted = Object.entries({ ...PAST, ...WITHIN }).map(([name, scenario]) => {
  const outcomes = range(RUNS).map((seed) => simulatedOutcome(scenario, seed));
  return { name, counts: OUTCOMES.map((wanted) => outcomes.filter((outcome) => outcome === wanted).length) };
});
console.log(
  table([[`Of ${RUNS} runs`, ...OUTCOMES], ...counted.map(({ name, counts }) => [name, ...counts.map(String)])]),
);
const most = Math.max(...counted.filter(({ name }) => name in PAST).map(({ counts: [passes] }) => passes)) / RUNS;
goal('at most 5% of the runs just past the limit pass', percent(most), most <= 0.05);
