import { asActivity, patienceAfter, type Services } from '../activities/context.js';
import { range } from '../core/util/arrays.js';
import { joinParts } from './compression/index.js';
import { CompressionSteps } from './db/compressions.js';

export interface CompressionActivities {
  searchCompressionPart(id: string, part: number): Promise<void>;
  concludeCompression(id: string): Promise<void>;
}

export function createCompressionActivities(services: Services): CompressionActivities {
  const { db, pool } = services;
  return {
    searchCompressionPart: (id, part) =>
      asActivity(async (signal, { hangs }) => {
        const steps = new CompressionSteps(db, id);
        if ((await steps.get(`part/${part}`)) ?? (await steps.get('result'))) return;
        const job = await steps.need('job');
        const patience = { ...patienceAfter(services, hangs), isUnbounded: true };
        await steps.put(
          `part/${part}`,
          await pool.run('searchCompressionPart', { ...job, part }, { signal, patience }),
        );
      }),
    concludeCompression: (id) =>
      asActivity(async () => {
        const steps = new CompressionSteps(db, id);
        if (!(await steps.get('result'))) {
          const { parts } = await steps.need('job');
          await steps.put(
            'result',
            joinParts(await Promise.all(range(parts).map((part) => steps.need(`part/${part}`)))),
          );
        }
        await steps.keepOnlyResult();
      }),
  };
}
