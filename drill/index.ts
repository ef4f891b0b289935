// `npm run drill`: breaks whole runs at seeded moments, and holds each against an unbroken one.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { wholeNumber } from '../client/commands/shared.js';
import { sum } from '../core/util/arrays.js';
import { messageOf } from '../core/util/errors.js';
import { withoutQuery } from '../db/outage.js';
import { table } from '../system/terminal.js';
import { Drill } from './drill.js';
import { smallHardening } from './hardening-run.js';
import { Home } from './home.js';
import { faultsForOtherRun, ONE_STAGE, OTHER_RUNS, otherRun } from './other-runs.js';
import {
  ALL_KINDS,
  dealOut,
  type Fault,
  KINDS,
  type Kind,
  PHASES,
  planFaults,
  type Setup,
  setupFor,
  stagesOf,
} from './plan.js';
import { SmallDisk } from './small-disk.js';

const MOST_PLAIN_HOMES = 3;
const FAULTS_A_HOME = 7;

const flags = new Command('npm run drill --')
  .option('--seed <n>', 'picks the moments', wholeNumber, 0)
  .option(
    '--faults <n>',
    `how many (default: ${sum(ALL_KINDS.map((kind) => KINDS[kind].count))} for all kinds)`,
    wholeNumber,
  )
  .addOption(new Option('--kinds <kind...>', 'only these').choices(ALL_KINDS))
  .option('--at-once <n>', 'how many unbroken runs share one stack', wholeNumber, 10)
  .option('--rounds <n>', 'of each run', wholeNumber, 1)
  .addOption(
    new Option('--others [example...]', 'the other kinds of run to break; none if left empty').choices(OTHER_RUNS),
  )
  .parse()
  .opts<{ seed: number; faults?: number; kinds?: Kind[]; atOnce: number; rounds: number; others?: string[] | true }>();

const began = Date.now();
const seconds = (): number => Math.round((Date.now() - began) / 1000);
const log = (line: string): void => console.log(`${String(seconds()).padStart(4)} s  ${line}`);

function possibleKinds(wanted: Kind[]): Kind[] {
  const needDisks = wanted.filter((kind) => setupFor(kind) === 'disks');
  const obstacle = needDisks.length > 0 && SmallDisk.obstacle();
  if (obstacle) log(`SKIPPED ${needDisks.join(', ')}: ${obstacle}`);
  return wanted.filter((kind) => !obstacle || !needDisks.includes(kind));
}

/** Homes work side by side, so that their waits overlap. The one with S3 takes its share of the plain faults. */
function homesFor(faults: Fault[], folder: string): [Home, Fault[]][] {
  const needing = (setup: Setup): Fault[] => faults.filter(({ kind }) => setupFor(kind) === setup);
  const home = (name: string, setup: Setup, settings = {}): Home => new Home(name, join(folder, name), setup, settings);
  const plain = needing('plain').toSorted((a, b) => a.kind.localeCompare(b.kind));
  const plainHomes = Math.min(MOST_PLAIN_HOMES, Math.ceil(plain.length / FAULTS_A_HOME));
  const hands = dealOut(plain, plainHomes + Math.min(1, needing('s3').length));
  const homes: [Home, Fault[]][] = [
    ...hands.slice(0, plainHomes).map((hand, place): [Home, Fault[]] =>
      // In one of them every generation is a child workflow.
      place === 1
        ? [home('shards', 'plain', { AEB_STRETCH_SECONDS: '0' }), hand]
        : [home(`plain${place}`, 'plain'), hand],
    ),
    [home('s3', 's3'), [...needing('s3'), ...(hands[plainHomes] ?? [])]],
    [home('disks', 'disks'), needing('disks')],
    [home('links', 'links'), needing('links')],
  ];
  return homes.filter(([, own]) => own.length > 0);
}

function summary({ struck, brokenRuns, retriedErrors }: Drill): string {
  const rows = ALL_KINDS.map((kind) => {
    const own = struck.filter((each) => each.kind === kind);
    return [kind, own.length, ...PHASES.map((phase) => own.filter((each) => each.phase === phase).length || '')].map(
      String,
    );
  });
  return [
    table([['fault', 'all', ...PHASES], ...rows.filter(([, count]) => count !== '0')]),
    `${struck.length} faults in ${seconds()} s, seed ${flags.seed}. ${brokenRuns} broken runs ended as the unbroken ` +
      `one; ${retriedErrors.length} times that took a retry after a clear error.`,
  ].join('\n\n');
}

const kinds = possibleKinds(flags.kinds ?? ALL_KINDS);
const stages = stagesOf(flags.rounds);
const faults = planFaults(kinds, flags.faults ?? sum(kinds.map((kind) => KINDS[kind].count)), stages, flags.seed);
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'aeb-drill-')));
const drill = new Drill(smallHardening(folder, flags.rounds), stages, log);
const calm = new Home('calm', join(folder, 'calm'), 'plain');
const broken = homesFor(faults, folder);
const otherNames = flags.others === true ? [] : (flags.others ?? (flags.kinds ? [] : OTHER_RUNS));
const others = otherNames.map((name) => new Home(name, join(folder, name), 'plain', { AEB_HANG_SECONDS: '20' }));
const homes = [calm, ...broken.map(([home]) => home), ...others];
const otherSummaries: string[] = [];
const problems: string[] = [];

function noting(home: Home, work: Promise<unknown>): Promise<unknown> {
  return work.catch((error: unknown) => {
    problems.push(`${home.name}: ${messageOf(withoutQuery(error))}`);
    log(`PROBLEM ${problems.at(-1)}`);
  });
}

async function breakOtherRun(home: Home): Promise<void> {
  const own = new Drill(await otherRun(home.name), ONE_STAGE, log);
  await own.runUnbroken(home);
  await own.runBroken(home, faultsForOtherRun(home.name, flags.seed));
  const struck = own.struck.map(({ kind }) => kind).join(', ');
  otherSummaries.push(`${home.name}: ${own.struck.length} more faults (${struck}) changed no result.`);
}

async function runAll(): Promise<void> {
  await Promise.all(homes.map((home) => noting(home, home.start())));
  if (problems.length === 0) await noting(calm, drill.runUnbroken(calm));
  if (problems.length > 0) return;
  await Promise.all([
    flags.atOnce > 0 && noting(calm, drill.runAtOnce(calm, flags.atOnce)),
    ...broken.map(([home, own]) => noting(home, drill.runBroken(home, own))),
    ...others.map((home) => noting(home, breakOtherRun(home))),
  ]);
}

function interrupt(): void {
  for (const home of homes) home.isAbandoned = true;
}
// The listeners stay, so that a second signal does not cut the clean-up short.
process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
await runAll();
const logs = mkdtempSync(join(tmpdir(), 'aeb-drill-logs-'));
const stop = async (home: Home): Promise<void> => {
  const left = await home.stop(logs);
  if (left.length > 0) throw new Error(`"aeb down" left ${left.join(', ')}.`);
};
await Promise.all(homes.map((home) => noting(home, stop(home))));
rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
if (problems.length === 0) rmSync(logs, { recursive: true });

console.log(['', summary(drill), ...otherSummaries].join('\n'));
console.log(
  problems.length > 0 ? `FAILED. The logs are in ${logs}.\n${problems.join('\n')}` : 'Passed. Nothing was left behind.',
);
process.exit(problems.length > 0 ? 1 : 0);
