import type { Hash } from '../core/samples/target.js';
import { messageOf, UserError } from '../core/util/errors.js';

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
}

export function diskFull(folder: string): UserError {
  return new UserError(`The disk of ${folder} is full. Free some space, then start or retry the run.`);
}

/** `place` is the artifact's path or address, which ends in its hash. */
export function damagedArtifact(place: string): UserError {
  return new UserError(
    `The artifact ${place} is missing or damaged. "aeb repair ID" makes it again while the run's model and data are ` +
      'where they were; else restore it from a backup. Workers and clients of one stack need the same AEB_ARTIFACTS.',
  );
}

/** By the message, which alone survives the way from a compute process and being quoted in another error. */
export function damagedArtifactIn(error: unknown): Hash | null {
  return /\/([0-9a-f]{64}) is missing or damaged\./.exec(messageOf(error))?.[1] ?? null;
}
