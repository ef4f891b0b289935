import type { StoredModel } from '../../core/samples/target.js';
import { agentConfigOf } from '../config.js';
import type { TaskResult } from '../episodes/results.js';
import { type Solver, solverOf } from '../solvers/solver.js';
import type { AgentRecord } from './record.js';

/** A model of the result, with its column in the survey and in the challenges' rows. */
export interface Participant {
  name: string;
  group: 'original' | 'hardened';
  solver: Solver;
  stored: StoredModel;
  survey: TaskResult[];
  evolved: TaskResult[];
  column: number;
}

/** The user's agents once the survey is done, and then the adapted solver. */
export function participantsOf({ run: { request }, rounds, survey, adapted, judgements }: AgentRecord): Participant[] {
  if (!survey) return [];
  const evolved = rounds[0]?.collection.flatMap(({ rows }) => rows) ?? [];
  const originals = agentConfigOf(request.config).models.map((model, column): Participant => {
    const { name, stored } = request.models[column];
    return { name, solver: solverOf(model), stored, group: 'original', survey: survey.rows, evolved, column };
  });
  if (!adapted) return originals;
  const { solver, stored, rows } = adapted;
  const held = judgements.at(-1)?.rows ?? [];
  return [
    ...originals,
    { name: `${solver.name}-hardened`, solver, stored, group: 'hardened', survey: rows, evolved: held, column: 0 },
  ];
}
