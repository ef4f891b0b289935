import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '../core/util/errors.js';
import { count, shortList } from '../core/util/format.js';
import { csvText } from '../files/tables/csv.js';
import { numberIn } from '../files/tables/numbers.js';
import { readTable } from '../files/tables/stream.js';
import { writeOut } from '../system/output-files.js';
import { charsetFor, type ReadOptions } from './readers/context.js';
import { readFiles, stemOf } from './readers/index.js';
import { checkEpsilon, randomise } from './results/privacy.js';
import type { Results } from './results/results.js';
import { questionKeys } from './results/vote-keys.js';

export interface PrivatizeOptions extends Pick<ReadOptions, 'columns' | 'encoding'> {
  /** For each vote of a voter who has none of their own. */
  epsilon?: number;
  /** By voter, or a CSV file with the columns `voter` and `epsilon`. */
  epsilons?: Record<string, number> | string;
  /** Default: NAME.private.csv beside the input. The answers that it holds already are kept. */
  out?: string;
}

export interface Privatized {
  file: string;
  votes: number;
  /** Those whose earlier noisy answer was repeated. */
  repeated: number;
  /** The sum of each voter's epsilons, the highest first. Votes that name no voter count as one voter's. */
  spent: { voter: string | null; votes: number; epsilon: number }[];
  warnings: string[];
}

/** The pair is in the order of its names, since `winner, loser` would tell the answer. */
interface PrivateVote {
  left: string;
  right: string;
  winner: 'left' | 'right';
  voter: string | null;
  sample: string;
  tags: string;
  epsilon: number;
}

const COLUMNS = ['left', 'right', 'winner', 'voter', 'sample', 'tags', 'epsilon'] as const;

/** From the system's cryptographic generator: a seed that anyone could learn would undo the noise. */
const secretUniform = (): number => randomBytes(6).readUIntBE(0, 6) / 2 ** 48;

async function epsilonsOf({ epsilons: given = {}, encoding }: PrivatizeOptions): Promise<Map<string, number>> {
  if (typeof given !== 'string')
    return new Map(Object.entries(given).map(([voter, own]) => [voter, checkEpsilon(own, `The voter ${voter}`)]));
  const epsilons = new Map<string, number>();
  const columns = ['voter', 'epsilon'].map((name) => ({ names: [name], setting: 'its header' }));
  for await (const { line, cells } of readTable(given, columns, undefined, charsetFor({ encoding }))) {
    const [voter, own] = [cells[0].normalize('NFC'), checkEpsilon(numberIn(cells[1]), `${given}, line ${line}`)];
    epsilons.set(voter, Math.min(own, epsilons.get(voter) ?? own));
  }
  return epsilons;
}

/** `answer` is given the share of the vote that went to the first model by name. */
function rowOf(
  { models, samples, votes }: Results,
  i: number,
  epsilon: number,
  answer: (outcome: number) => number,
): PrivateVote {
  const vote = votes[i];
  const [left, right] = [models[vote.left], models[vote.right]].sort();
  const winner = answer(left === models[vote.left] ? vote.outcome : 1 - vote.outcome) ? 'left' : 'right';
  const { name, tags } = samples[vote.sample];
  return { left, right, winner, voter: vote.voter, sample: name, tags: tags.join(';'), epsilon };
}

async function earlierAnswers(file: string): Promise<Map<string, PrivateVote>> {
  if (!existsSync(file)) return new Map();
  const refusal = new UserError(`${file} exists, and is not a file of private votes. Pass another --out.`);
  const { results } = await readFiles([file], { layout: 'votes' }).catch((error: unknown) =>
    Promise.reject(error instanceof UserError ? refusal : error),
  );
  const entries = questionKeys(results).map((key, i): [string, PrivateVote] => {
    const { epsilon } = results.votes[i];
    if (epsilon === null) throw refusal;
    return [key, rowOf(results, i, epsilon, (outcome) => outcome)];
  });
  return new Map(entries);
}

function spentBy(rows: PrivateVote[]): Privatized['spent'] {
  const spent = new Map<string | null, Privatized['spent'][number]>();
  for (const { voter, epsilon } of rows) {
    const sofar = spent.get(voter);
    spent.set(voter, { voter, votes: (sofar?.votes ?? 0) + 1, epsilon: (sofar?.epsilon ?? 0) + epsilon });
  }
  return [...spent.values()].sort((a, b) => b.epsilon - a.epsilon);
}

/** Randomises a file of votes on the voter's own machine, with no service running. */
export async function privatize(path: string, options: PrivatizeOptions): Promise<Privatized> {
  if (options.epsilon !== undefined) checkEpsilon(options.epsilon, '--epsilon');
  const epsilons = await epsilonsOf(options);
  const file = resolve(options.out ?? join(dirname(path), `${stemOf(path)}.private.csv`));
  if (!/\.csv$/i.test(file)) throw new UserError('The private votes are written as CSV. End --out in .csv.');
  const { results, warnings } = await readFiles([path], {
    layout: 'votes',
    columns: options.columns,
    encoding: options.encoding,
  });
  if (results.votes.some(({ epsilon }) => epsilon !== null)) {
    throw new UserError(
      `${path} has a column "epsilon", which marks votes that are private already. If it is what each voter asks for, pass it as a file of its own with --epsilons.`,
    );
  }
  const voters = new Set(results.votes.map(({ voter }) => voter));
  const strangers = [...epsilons.keys()].filter((voter) => !voters.has(voter));
  if (strangers.length > 0)
    warnings.push(`These have an epsilon and no vote, so check their spelling: ${shortList(strangers, 5)}.`);
  const rows = await earlierAnswers(file);
  const earlier = rows.size;
  let atOtherEpsilon = 0;
  for (const [i, key] of questionKeys(results).entries()) {
    const { voter } = results.votes[i];
    const epsilon = (voter === null ? undefined : epsilons.get(voter)) ?? options.epsilon;
    if (epsilon === undefined)
      throw new UserError(
        `${voter === null ? 'A vote' : `The voter "${voter}"`} has no epsilon. Pass --epsilon, as in --epsilon 1.`,
      );
    const row = rows.get(key) ?? rowOf(results, i, epsilon, (outcome) => randomise(outcome, epsilon, secretUniform));
    atOtherEpsilon += Number(row.epsilon !== epsilon);
    rows.set(key, row);
  }
  if (atOtherEpsilon > 0) {
    throw new UserError(
      `${file} has ${count(atOtherEpsilon)} of these votes at another epsilon, and sharing both answers would cost the sum of the two. ` +
        'Pass the same epsilon, or remove that file if it was never shared.',
    );
  }
  await writeOut(
    file,
    csvText([[...COLUMNS], ...[...rows.values()].map((row) => COLUMNS.map((column) => row[column]))]),
  );
  return { file, votes: rows.size, repeated: earlier, spent: spentBy([...rows.values()]), warnings };
}
