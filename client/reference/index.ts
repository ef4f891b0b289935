import { configSchemas } from '../json-schemas.js';
import { commandsPage } from './commands.js';
import { agentOperatorsPage, graphOperatorsPage, tableOperatorsPage, textOperatorsPage } from './domain-operators.js';
import { operatorsPage, presetsPage } from './operators.js';
import { settingsPage } from './settings.js';

/** The pages of docs/reference/ that are made from the code, by file name. */
export function referencePages(): Record<string, string> {
  return {
    'commands.md': commandsPage(),
    'settings.md': settingsPage(configSchemas()),
    'operators.md': operatorsPage(),
    'text-operators.md': textOperatorsPage(),
    'table-operators.md': tableOperatorsPage(),
    'graph-operators.md': graphOperatorsPage(),
    'agent-operators.md': agentOperatorsPage(),
    'presets.md': presetsPage(),
  };
}
