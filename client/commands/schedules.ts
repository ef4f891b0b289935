import type { Command } from 'commander';
import type { ScheduleState } from '../../core/run/state.js';
import { log, table } from '../../system/terminal.js';
import {
  type ConfigFlags,
  command,
  configSource,
  type Flags,
  follow,
  printAnswer,
  wholeNumber,
  withClient,
  withConfigFlags,
} from './shared.js';

function describeSchedule({ name, state, cron, timezone, nextRun, champion, history, nights }: ScheduleState): string {
  const versions = history.map(({ version, promotedAt, reason }) => [
    `${version === champion.version ? '*' : ' '} ${version}`,
    promotedAt.slice(0, 10),
    reason,
  ]);
  const outcomes = nights.map(({ runId, status, promoted, reason }) => [
    runId,
    promoted === null ? status : promoted ? 'promoted' : 'refused',
    reason ?? '',
  ]);
  return [
    `The schedule ${name} ("${cron}", ${timezone}) is ${state}.${nextRun ? ` Its next night is ${nextRun}.` : ''}`,
    `Champion, version ${champion.version}: ${champion.file}`,
    ...(versions.length > 0 ? ['Versions:', table(versions, '  ')] : []),
    ...(outcomes.length > 0 ? ['Nights:', table(outcomes, '  ')] : []),
  ].join('\n');
}

function describeSchedules(schedules: ScheduleState[]): string {
  if (schedules.length === 0) return 'There are no schedules. "aeb schedule create" makes one.';
  const rows = schedules.map(({ name, state, cron, timezone, nextRun, champion }) => [
    name,
    state,
    `${cron} ${timezone}`,
    nextRun ?? '',
    `${champion.version}: ${champion.file}`,
  ]);
  return table([['name', 'state', 'when', 'next night', 'champion'], ...rows]);
}

export function addScheduleCommands(program: Command): void {
  const schedule = program.command('schedule').description('harden a model every night, and keep the best');
  withConfigFlags(command(schedule, 'create [config]', 'make a schedule from a config with a "harden" section'))
    .option('--cron <expression>', 'minute, hour, day, month, weekday (default: "0 22 * * *")')
    .option('--timezone <name>', "an IANA time zone (default: this machine's)")
    .option('--id <name>', "the schedule's name (default: the config's)")
    .action((config: string | undefined, flags: ConfigFlags & { cron?: string; timezone?: string }) => {
      const options = { ...configSource(config, flags), name: flags.id, cron: flags.cron, timezone: flags.timezone };
      return printAnswer(flags, ({ schedules }) => schedules.create(options), describeSchedule);
    });
  command(schedule, 'list', 'list the schedules with their champions').action((flags: Flags) =>
    printAnswer(flags, ({ schedules }) => schedules.list(), describeSchedules),
  );
  command(schedule, 'trigger <name>', 'start a night now, and follow it')
    .option('--detach', 'return once the night has started')
    .action((name: string, flags: Flags) =>
      withClient(async ({ schedules }) => {
        const run = await schedules.trigger(name);
        log(`Started the run ${run.id}. It goes on if you press Ctrl-C.`);
        await follow(run, flags);
      }),
    );
  const actions = [
    ['champion', 'get', "print the champion's path, its history and the latest nights"],
    ['pause', 'pause', 'start no nights until the schedule is resumed'],
    ['resume', 'resume', 'let a paused schedule go on'],
    ['delete', 'delete', 'start no more nights; the runs and the champions are kept'],
  ] as const;
  for (const [word, action, description] of actions) {
    command(schedule, `${word} <name>`, description).action((name: string, flags: Flags) =>
      printAnswer(flags, ({ schedules }) => schedules[action](name), describeSchedule),
    );
  }
  command(schedule, 'rollback <name>', 'put an earlier champion back in force')
    .option('--to <version>', 'which one (default: the one that the champion replaced)', wholeNumber)
    .action((name: string, flags: Flags & { to?: number }) =>
      printAnswer(flags, ({ schedules }) => schedules.rollback(name, flags.to), describeSchedule),
    );
}
