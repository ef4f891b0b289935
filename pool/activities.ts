import { asActivity } from '../activities/attempt/index.js';
import { hangLimitAfter, type Services } from '../activities/context.js';
import { range } from '../core/util/arrays.js';
import { joinParts } from './compression/index.js';
import { compressionKinds, StoredCompression } from './db/compressions.js';
import type { PoolJobs } from './jobs.js';

export interface CompressionActivities {
  searchCompressionPart(id: string, part: number): Promise<void>;
  concludeCompression(id: string): Promise<void>;
}

export function createCompressionActivities(services: Services): CompressionActivities {
  const { db, processes } = services;
  return {
    searchCompressionPart: (id, part) =>
      asActivity(async (signal, { hangs }) => {
        const stored = new StoredCompression(db, id);
        if ((await stored.get(compressionKinds.part(part))) ?? (await stored.get(compressionKinds.result))) return;
        const job = await stored.need(compressionKinds.job);
        const hangLimit = { ...hangLimitAfter(services, hangs), isUnbounded: true };
        await stored.put(
          compressionKinds.part(part),
          await processes.runner<PoolJobs>({ signal, hangLimit })('searchCompressionPart', { ...job, part }),
        );
      }),
    concludeCompression: (id) =>
      asActivity(async () => {
        const stored = new StoredCompression(db, id);
        if (!(await stored.get(compressionKinds.result))) {
          const { parts } = await stored.need(compressionKinds.job);
          await stored.put(
            compressionKinds.result,
            joinParts(await Promise.all(range(parts).map((part) => stored.need(compressionKinds.part(part))))),
          );
        }
        await stored.keepOnlyResult();
      }),
  };
}
