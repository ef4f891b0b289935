import type { RunConfig } from '../config/schema.js';
import type { Recipe } from '../recipes/recipe.js';
import type { Hash, StoredModel, Target } from '../samples/target.js';
import { UserError } from '../util/errors.js';

export type RunStatus = 'running' | 'paused' | 'completed' | 'failed' | 'cancelled';

export function isOpen(status: RunStatus): boolean {
  return status === 'running' || status === 'paused';
}

/** What the config of every kind of run has. */
export type CommonConfig = Pick<RunConfig, 'name' | 'domain' | 'seed'>;

/** All that a run is given. The models are already in the artifact store; the data is named by its paths. */
export interface RunRequest<Config extends CommonConfig = RunConfig> {
  config: Config;
  models: { name: string; stored: StoredModel; classNames?: string[] }[];
  /** The artifact with the client's own preparation of the data. The workers then never open the data's paths. */
  staged?: Hash;
  /** Recipes that the first generation tries again. */
  inherited: Recipe[];
  /** Recipes of earlier collections, which novelty is measured against. */
  collected: Recipe[];
  /** For each model but the first, by its name, the run that hardens it. */
  furtherRuns?: { model: string; runId: string }[];
  /** A schedule's champion stands in for the first model, and keeps its preprocessing from night to night. */
  champion?: { version: number; target: Target; cleanDrop: number };
}

export interface Progress {
  phase: 'starting' | 'prepare' | 'search' | 'confirm' | 'review' | 'train' | 'evaluate';
  /** What is going on, in a few words. */
  detail: string;
  /** Of the present step, 0 to 1. */
  fraction?: number;
  round?: number;
  generation?: number;
  /** On the search split. */
  bestFlipRate?: number;
  queriesPerSecond?: number;
  secondsLeft?: number;
}

export interface Note {
  level: 'info' | 'warning';
  text: string;
}

export interface RunError {
  message: string;
  isUserError: boolean;
}

/** Ids have to be usable as workflow ids, in file names and on a command line. */
export function checkName(name: string, what: string): void {
  if (/^[A-Za-z0-9][\w.:-]{0,119}$/.test(name)) return;
  throw new UserError(
    `"${name}" cannot be a ${what}. Pass an --id of up to 120 letters, digits, dots, colons, dashes and underscores.`,
  );
}

/** A stored config with some sections replaced, and checked again by the rules of its kind of run. */
export type ReviseConfig = (stored: RunConfig, sections: object) => CommonConfig;
