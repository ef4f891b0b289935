import { Command } from 'commander';
import { VERSION } from '../../system/package.js';
import { addChangeCommands } from './changes.js';
import { addCollectionsCommands } from './collections.js';
import { addPoolCommands } from './pool.js';
import { addPreviewCommands } from './previews.js';
import { addRegisterCommand } from './register.js';
import { addReportCommands } from './report.js';
import { addRunCommands } from './runs.js';
import { addScheduleCommands } from './schedules.js';
import { addStackCommands } from './stack.js';
import { addStorageCommands } from './storage.js';
import { addWorkerCommand } from './worker.js';

/** The `aeb` command. It throws where Commander would exit. */
export function createProgram(): Command {
  const program = new Command('aeb')
    .description('Find the realistic changes that break a model, and retrain against them.')
    .version(VERSION)
    .exitOverride();
  addPreviewCommands(program);
  addRunCommands(program);
  addChangeCommands(program);
  addReportCommands(program);
  addCollectionsCommands(program);
  addScheduleCommands(program);
  addPoolCommands(program);
  addStorageCommands(program);
  addRegisterCommand(program);
  addStackCommands(program);
  addWorkerCommand(program);

  return program;
}
