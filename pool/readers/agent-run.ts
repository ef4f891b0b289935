import type { TaskResult } from '../../agents/episodes/results.js';
import { describeVariant, taskId } from '../../agents/families/task-space.js';
import type { AgentRecord } from '../../agents/report/record.js';
import { participantsOf } from '../../agents/report/record.js';
import { familyTag } from '../results/query.js';
import { addSample, checkedName, type ReadContext } from './context.js';

/** Each scored episode on the survey and on the challenges' fresh tasks. Runs with the same seed share the survey's. */
export function addAgentResults(context: ReadContext, record: AgentRecord): void {
  const { builder } = context;
  const challengeOf = new Map(
    record.rounds[0]?.collection.flatMap(({ challenge, rows }) => rows.map(({ spec }) => [taskId(spec), challenge.id])),
  );
  for (const { name, stored, survey, evolved, column } of participantsOf(record)) {
    // The same agent with another prompt is another model.
    const model = builder.model(`${checkedName(name, 'model', 'The run')}@${stored.files[stored.main].slice(0, 8)}`);
    const add = ({ spec, played }: TaskResult): void => {
      const [id, { score }] = [taskId(spec), played[column]];
      const origin = challengeOf.has(id) ? `challenge:${challengeOf.get(id)}` : 'survey';
      const sample = {
        name: id,
        text: spec.own?.task.input ?? spec.proposal ?? describeVariant(spec),
        tags: [origin, familyTag(spec.family)],
      };
      if (score !== null) builder.result(model, addSample(context, sample), score);
    };
    for (const row of [...survey, ...evolved]) add(row);
  }
}
