import { configSchemas } from '../json-schemas.js';
import { commandsPage } from './commands.js';
import { operatorsPage, presetsPage } from './operators.js';
import { settingsPage } from './settings.js';

/** The pages of docs/reference/ that are made from the code, by file name. */
export function referencePages(): Record<string, string> {
  return {
    'commands.md': commandsPage(),
    'settings.md': settingsPage(configSchemas()),
    'operators.md': operatorsPage(),
    'presets.md': presetsPage(),
  };
}
