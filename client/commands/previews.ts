import type { Command } from 'commander';
import { log, output } from '../../system/terminal.js';
import { collect, command, exitOnSignals, type Flags, onlyOneModel, wholeNumber } from './shared.js';

interface PreviewFlags extends Flags {
  model?: string;
  data?: string[];
  set?: string[];
  out?: string;
}

function previewCommand(program: Command, usage: string, description: string): Command {
  return command(program, usage, description)
    .option('--model <file>', 'an ONNX model', onlyOneModel)
    .option('--data <path>', 'your samples', collect)
    .option('--set <key=value>', 'set a config key, as in conditions=camera; may be repeated', collect);
}

export function addPreviewCommands(program: Command): void {
  previewCommand(program, 'conditions [config]', 'list the presets and operators, and draw them on your samples')
    .option('--out <file>', 'an .html or .png file, or a folder (default: conditions.html)')
    .action(async (config: string | undefined, flags: PreviewFlags) => {
      exitOnSignals();
      const { listConditions } = await import('../preview/conditions.js');
      const { describeConditions } = await import('../preview/describe.js');
      output(flags, await listConditions({ out: '.', ...flags, config }), describeConditions);
    });
  previewCommand(program, 'try [config]', 'score one recipe on a model, and draw it')
    .option('--step <step>', 'an operator with its values, as in rotate:angle=5; may be repeated', collect)
    .option('--samples <n>', 'the most samples to score (default: 10,000)', wholeNumber)
    .option('--out <file>', 'a .png or .html file, or a folder (default: try.png for images, else try.html)')
    .action(async (config: string | undefined, flags: PreviewFlags & { step?: string[]; samples?: number }) => {
      exitOnSignals();
      const { tryRecipe } = await import('../preview/try.js');
      const { describeTried } = await import('../preview/describe.js');
      output(flags, await tryRecipe({ out: '.', ...flags, config, steps: flags.step ?? [], log }), describeTried);
    });
}
