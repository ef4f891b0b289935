import type { Command } from 'commander';
import { output } from '../../system/terminal.js';
import { command, type Flags } from './shared.js';

export function addRegisterCommand(program: Command): void {
  command(program, 'register <code...>', 'let configs run a Python function or a decoder module on this machine')
    .option('--remove', 'take the permission back')
    .action(async (given: string[], flags: Flags & { remove?: boolean }) => {
      const { registerCode, unregisterCode } = await import('../../models/registered-code.js');
      const sources: string[] = [];
      for (const each of given) sources.push(await (flags.remove ? unregisterCode(each) : registerCode(each)));
      const key = flags.remove ? 'removed' : 'registered';
      output(
        flags,
        { [key]: sources },
        () => `Configs may ${flags.remove ? 'no longer' : 'now'} run ${sources.join(', ')}.`,
      );
    });
}
