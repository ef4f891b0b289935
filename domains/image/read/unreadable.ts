/** One sample cannot be used, though the rest of its source can. The message gives the reason, not the name. */
export class UnreadableSample extends Error {
  override readonly name = 'UnreadableSample';
}

export function whyUnreadable(error: unknown): { unreadable: string } {
  if (error instanceof UnreadableSample) return { unreadable: error.message };
  throw error;
}
