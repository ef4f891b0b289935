/** A mistake in what the user gave. Its message names the cause and the fix; it is never retried (exit code 2). */
export class UserError extends Error {
  override readonly name = 'UserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
