import { addSample, checkedName, type Reading } from '../../pool/readers/options.js';
import { familyTag } from '../../pool/results/query.js';
import type { RunRecord } from '../../report/record.js';
import { collectionOf, type TaskRecord } from '../report/record.js';
import { entrantsOf } from '../report/result.js';
import type { Row } from '../sheet.js';
import { describeVariant, taskId } from '../territory.js';

/** Each scored episode on the survey and on the challenges' fresh tasks. Runs with the same seed share the survey's. */
export function addTaskResults(reading: Reading, record: RunRecord, tasks: TaskRecord): void {
  const { builder } = reading;
  const challengeOf = new Map(
    collectionOf(record.rounds[0]?.search).flatMap(({ challenge, rows }) =>
      rows.map(({ order }) => [taskId(order), challenge.id]),
    ),
  );
  for (const { name, stored, survey, evolved, column } of entrantsOf(record, tasks)) {
    // The same agent with another prompt is another model.
    const model = builder.model(`${checkedName(name, 'model', 'The run')}@${stored.files[stored.main].slice(0, 8)}`);
    const add = ({ order, played }: Row): void => {
      const [id, { score }] = [taskId(order), played[column]];
      const origin = challengeOf.has(id) ? `challenge:${challengeOf.get(id)}` : 'survey';
      const sample = {
        name: id,
        text: order.proposal ?? describeVariant(order),
        tags: [origin, familyTag(order.family)],
      };
      if (score !== null) builder.result(model, addSample(reading, sample), score);
    };
    for (const row of [...survey, ...evolved]) add(row);
  }
}
