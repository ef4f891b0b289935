import type { Command } from 'commander';

export function addCollectionsCommands(_program: Command): void {}
