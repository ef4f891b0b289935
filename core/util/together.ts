/** Like `Promise.all`, but waits for all even when one fails, so that nothing goes on behind the failure. */
export async function together<T>(work: T[]): Promise<Awaited<T>[]> {
  return (await Promise.allSettled(work)).map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}
