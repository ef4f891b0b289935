/** A mistake in what the user gave. Its message names the cause and the fix; it is never retried (exit code 2). */
export class UserError extends Error {
  override readonly name = 'UserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A model that loads, and fails on its input. A domain may know a better fix. */
export class InputRefused extends UserError {
  constructor(
    readonly problem: string,
    fix = 'Check that the model belongs to this data and this "domain", or export it again.',
  ) {
    super(`${problem} ${fix}`.trimEnd());
  }
}

/** A server that fails on a request. Its input may be the cause, or the fault may pass. */
export class ServerFault extends Error {}

/** Whether a model may have failed for what it was given. */
export const isRefusal = (error: unknown): boolean => error instanceof InputRefused || error instanceof ServerFault;

/** A model or data that is made for another task. A config that names no task is tried again with that one. */
export class OtherTask extends UserError {
  constructor(
    readonly task: string,
    message: string,
  ) {
    super(message);
  }
}

/** A model that takes another kind of input. A config that names no domain is tried again with that one. */
export class OtherDomain extends UserError {
  constructor(
    readonly domain: string,
    message: string,
  ) {
    super(message);
  }
}
