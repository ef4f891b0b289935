import { UserError } from '../../core/util/errors.js';
import type { PrepareExample } from '../example.js';

/** Compares scripted agents of known skill, so it needs no endpoint. The first of them learns from worked examples. */
export const prepare: PrepareExample = async ({ data }) => {
  if (data) throw new UserError('The agent example generates its tasks, so it takes no --data. Leave that out.');
  const agents = {
    weak: 'scripted:learner:0.35',
    middling: 'scripted:noisy:0.55',
    strong: 'scripted:noisy:0.75',
    oracle: 'scripted:oracle',
    'never-shares': 'scripted:hoarder',
    guesser: 'scripted:guesser',
  };
  return {
    config: {
      name: 'scripted-agents',
      domain: 'agent',
      models: Object.entries(agents).map(([name, agent]) => ({ name, agent })),
      tasks: { survey: 24, checks: 6 },
      // Each episode of these two runs the sandbox, which would take most of the time.
      search: { objective: 'separation', exclude: ['coding', 'optimiser'] },
      harden: { rounds: 2, advice: false },
    },
  };
};
