import { relative } from 'node:path';
import type { Command } from 'commander';
import { log, output } from '../../system/terminal.js';
import {
  type ConfigFlags,
  collect,
  command,
  configSource,
  exitOnSignals,
  type Flags,
  onlyOneModel,
  wholeNumber,
  withConfigFlags,
} from './shared.js';

interface PreviewFlags extends Flags {
  model?: string;
  data?: string[];
  set?: string[];
  out?: string;
}

function previewCommand(program: Command, usage: string, description: string): Command {
  return command(program, usage, description)
    .option('--model <file>', 'a model', onlyOneModel)
    .option('--data <path>', 'your samples', collect)
    .option('--set <key=value>', 'set a config key, as in conditions=camera; may be repeated', collect);
}

/** The commands that come before a run, and need no service. */
export function addPreviewCommands(program: Command): void {
  withConfigFlags(command(program, 'init', 'write a commented config for a model and its data'))
    .option('--out <file>', 'where to write it', 'aeb.yaml')
    .action(async (flags: ConfigFlags & { out: string }) => {
      exitOnSignals();
      const { writeConfig } = await import('../init.js');
      const written = await writeConfig(configSource(undefined, flags), flags.out);
      output(flags, written, ({ file }) => `Wrote ${file}. Start it with "aeb start-run ${relative('.', file)}".`);
    });
  previewCommand(program, 'conditions [config]', 'list the presets and operators, and draw them on your samples')
    .option('--out <file>', 'an .html or .png file, or a folder (default: conditions.html)')
    .action(async (config: string | undefined, flags: PreviewFlags) => {
      exitOnSignals();
      const { listConditions } = await import('../preview/conditions.js');
      const { describeConditions } = await import('../preview/listed-conditions.js');
      output(flags, await listConditions({ out: '.', ...flags, config }), describeConditions);
    });
  previewCommand(program, 'try [config]', 'score one recipe on a model, and draw it')
    .option('--step <step>', 'an operator with its values, as in rotate:angle=5; may be repeated', collect)
    .option('--samples <n>', 'the most samples to score (default: 10,000)', wholeNumber)
    .option('--out <file>', 'a .png or .html file, or a folder (default: try.png for images, else try.html)')
    .action(async (config: string | undefined, flags: PreviewFlags & { step?: string[]; samples?: number }) => {
      exitOnSignals();
      const { tryRecipe } = await import('../preview/try.js');
      const { describeTried } = await import('../preview/tried-recipe.js');
      output(flags, await tryRecipe({ out: '.', ...flags, config, steps: flags.step ?? [], log }), describeTried);
    });
}
