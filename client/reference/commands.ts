import type { Command, Option } from 'commander';
import { createProgram } from '../commands/index.js';
import { code, pageOf, tableOf } from './markdown.js';

const capitalised = (text: string): string => text[0].toUpperCase() + text.slice(1);

function flagRow({ flags, description, argChoices, mandatory, defaultValue }: Option): string[] {
  const choices = argChoices ? `; one of ${argChoices.map(code).join(', ')}` : '';
  const usual = defaultValue === undefined ? '' : ` (default: ${defaultValue})`;
  return [code(flags), capitalised(description) + choices + usual + (mandatory ? '; required' : '')];
}

function sectionsOf(command: Command, words: string): string[] {
  const name = `${words} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((each) => sectionsOf(each, name));
  const flags = command.options.filter(({ long }) => long !== '--json').map(flagRow);
  return [
    `## ${name}`,
    `${code(`${name} ${command.usage()}`)}: ${command.description()}.`,
    ...(flags.length > 0 ? [tableOf(['Flag', 'Meaning'], flags)] : []),
  ];
}

export function commandsPage(): string {
  return pageOf('Commands', [
    'A command exits with 0 on success, with 1 when a run fails or a check does not pass, and with 2 on a mistake of yours. ' +
      'All but `worker` take `--json`: standard output is then one JSON document, also for an error, and progress goes to ' +
      'standard error. `AEB_DEBUG=1` adds the stack of an unexpected error.',
    'No command overwrites a file that it did not make. It replaces its own earlier report, drawing or subset, and exits ' +
      'with 2 for any other file, or for a Markdown summary that has been edited since.',
    ...createProgram().commands.flatMap((command) => sectionsOf(command, 'aeb')),
  ]);
}
