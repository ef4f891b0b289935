import { UserError } from '../../core/util/errors.js';
import { type Column, findColumn, requireColumn } from '../../files/tables/columns.js';
import type { ReadOptions } from './context.js';

/** The names by which a column's role is known, the preferred one first. */
const NAMES = {
  model: ['model', 'model_name', 'model_id', 'system', 'agent'],
  sample: [
    'sample',
    'sample_id',
    'item',
    'item_id',
    'question_id',
    'prompt_id',
    'doc_id',
    'example_id',
    'instance_id',
    'task_id',
  ],
  value: [
    'value',
    'score',
    'result',
    'correct',
    'is_correct',
    'passed',
    'resolved',
    'acc',
    'accuracy',
    'rating',
    'grade',
  ],
  text: ['text', 'prompt', 'question', 'input'],
  tags: ['tags', 'tag', 'category', 'subject', 'topic'],
  source: ['source', 'benchmark', 'dataset'],
  left: ['left', 'model_a', 'model_1', 'a', 'first'],
  right: ['right', 'model_b', 'model_2', 'b', 'second'],
  winner: ['winner', 'vote', 'preference', 'choice', 'outcome'],
  loser: ['loser'],
  voter: ['voter', 'voter_id', 'worker', 'judge', 'user', 'user_id', 'rater', 'annotator'],
  epsilon: ['epsilon'],
};

export type Role = keyof typeof NAMES;

/** Which of a table's columns plays which role. */
export class Roles {
  private readonly given: Partial<Record<Role, string>>;

  constructor(
    private readonly path: string,
    readonly names: readonly string[],
    { columns = {}, metric }: ReadOptions,
  ) {
    const unknown = Object.keys(columns).find((role) => !Object.hasOwn(NAMES, role));
    if (unknown !== undefined) {
      throw new UserError(`--column knows no role "${unknown}". The roles are ${Object.keys(NAMES).join(', ')}.`);
    }
    this.given = { value: metric, ...columns };
  }

  has(role: Role): boolean {
    return findColumn(this.names, this.column(role)) !== undefined;
  }

  need(role: Role): number {
    return requireColumn(this.path, this.names, this.column(role));
  }

  /** A column that the user named has to be there. */
  find(role: Role): number | undefined {
    return this.has(role) || this.given[role] !== undefined ? this.need(role) : undefined;
  }

  get areVotes(): boolean {
    return this.has('winner') && (this.has('loser') || (this.has('left') && this.has('right')));
  }

  private column(role: Role): Column {
    const name = this.given[role];
    return { names: name === undefined ? NAMES[role] : [name], setting: `--column ${role}=NAME` };
  }
}

export function cellAt(cells: string[], place: number | undefined): string {
  return place === undefined ? '' : (cells[place] ?? '');
}
