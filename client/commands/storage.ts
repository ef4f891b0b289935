import type { Command } from 'commander';
import { count } from '../../core/util/format.js';
import type { Freed, GcOptions } from '../storage/gc.js';
import { command, type Flags, printAnswer, wholeNumber } from './shared.js';

function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

function describeDeleted({ deleted }: { deleted: string[] }): string {
  return `Deleted ${deleted.join(', ')}. "aeb gc" frees the disk space.`;
}

function describeFreed({ dryRun, bytes, freed, recent, unclaimed }: Freed): string {
  const parts = Object.entries(freed).flatMap(([kind, amount]) =>
    amount.count > 0 ? [`${kind} ${size(amount.bytes)}`] : [],
  );
  return [
    parts.length > 0
      ? `${dryRun ? 'Would free' : 'Freed'} ${size(bytes)}: ${parts.join(', ')}.`
      : 'There is nothing to free.',
    ...(recent.count > 0
      ? [`Kept ${size(recent.bytes)} in ${count(recent.count)} new artifacts that an open or starting run may need.`]
      : []),
    ...(unclaimed.count > 0
      ? [
          `Kept ${size(unclaimed.bytes)} in ${count(unclaimed.count)} artifacts that the store held before it was tied to ` +
            'this database. If no other database has used the store, "aeb gc --unclaimed" frees them.',
        ]
      : []),
  ].join('\n');
}

export function addStorageCommands(program: Command): void {
  command(program, 'delete <ids...>', 'delete runs that have ended, with their history').action(
    async (ids: string[], flags: Flags) => {
      const { deleteRuns } = await import('../storage/delete-runs.js');
      await printAnswer(flags, ({ backend }) => deleteRuns(backend, ids), describeDeleted);
    },
  );
  command(program, 'gc', 'free the disk space that nothing refers to')
    .option('--dry-run', 'only say what would be freed')
    .option('--unclaimed', 'also free what the store held before it was tied to this database')
    .option('--grace-minutes <n>', 'keep models newer than this, for runs being started (default: 60)', wholeNumber)
    .action(async (flags: Flags & GcOptions) => {
      const { collectGarbage } = await import('../storage/gc.js');
      await printAnswer(flags, ({ backend }) => collectGarbage(backend, flags), describeFreed);
    });
}
