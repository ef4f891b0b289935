import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { foldHeader } from '../../files/tables/columns.js';
import { unmarked } from '../../files/tables/csv.js';
import type { LoadedTable } from '../../files/tables/load.js';
import { parseNumber } from '../../files/tables/numbers.js';
import { quote } from '../../files/wording.js';
import { checkEpsilon } from '../results/privacy.js';
import { ANY_SAMPLE } from '../results/vote-keys.js';
import { addSample, checkedName, modelNamed, type ReadContext } from './context.js';
import { cellAt, type Roles } from './roles.js';
import { tagsIn } from './values.js';

function outcomeOf(winner: string, [left, right]: string[], [leftColumn, rightColumn]: string[]): number | undefined {
  if (winner === left || winner === right) return Number(winner === left);
  const word = foldHeader(winner);
  if ([foldHeader(leftColumn), 'left', 'a', 'modela', 'first'].includes(word)) return 1;
  if ([foldHeader(rightColumn), 'right', 'b', 'modelb', 'second'].includes(word)) return 0;
  const side = [right, left].findIndex((name) => name.toLowerCase() === winner.toLowerCase());
  if (side >= 0) return side;
  return /^(tie.*|draw|both.*|neither|equal)$/.test(word) ? 0.5 : undefined;
}

export function readVotes(context: ReadContext, { rows, markOf }: LoadedTable, roles: Roles): void {
  const { path, builder, warnings } = context;
  const winner = roles.need('winner');
  const hasSides = roles.has('left') || !roles.has('loser');
  const sides = hasSides ? [roles.need('left'), roles.need('right')] : [winner, roles.need('loser')];
  const sideNames = sides.map((side) => roles.names[side]);
  const [text, tags, source, voter, epsilon] = (['text', 'tags', 'source', 'voter', 'epsilon'] as const).map((role) =>
    roles.find(role),
  );
  const sample = roles.find('sample') ?? text;
  let skipped = 0;
  for (const { line, cells: raw } of rows) {
    const where = `${path}, line ${line}`;
    const cells = raw.map(unmarked);
    const pair = sides.map((side) => modelNamed(context, cellAt(cells, side), where));
    const choice = cellAt(cells, winner).normalize('NFC');
    if (pair[0] === pair[1] || choice === '') {
      skipped++;
      continue;
    }
    const outcome = outcomeOf(choice, pair, sideNames);
    if (outcome === undefined) {
      throw new UserError(
        `${where}: the winner ${quote(choice)} is neither model. Write left, right, tie or the model's name.`,
      );
    }
    const stated = cellAt(cells, epsilon);
    const ownText = cellAt(cells, text);
    builder.vote({
      sample: addSample(context, {
        name: cellAt(cells, sample) || cellAt(cells, tags) || ANY_SAMPLE,
        source: cellAt(cells, source),
        text: /^\d*$/.test(ownText) ? undefined : ownText,
        tags: tagsIn(cellAt(cells, tags)),
      }),
      left: builder.model(pair[0]),
      right: builder.model(pair[1]),
      outcome,
      voter: cellAt(cells, voter) ? checkedName(cellAt(cells, voter), 'voter', where) : null,
      epsilon: stated ? checkEpsilon(parseNumber(stated, markOf(epsilon ?? 0)), where) : null,
    });
  }
  if (skipped > 0)
    warnings.push(`${path}: skipped ${count(skipped)} votes without a winner, or of a model against itself.`);
}
