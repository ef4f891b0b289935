import { z } from 'zod';
import { messageOf } from '../../../core/util/errors.js';
import { Random } from '../../../core/util/random.js';
import type { Json, OwnTask } from '../task.js';
import type { EnvironmentModule, Finish, MadeCall, Offer } from './environment.js';

const gradeSchema = z.union([
  z.boolean().transform((passed) => ({ passed, reason: undefined })),
  z.object({ passed: z.boolean(), reason: z.string().optional() }),
]);

const asJson = (value: unknown): Json => JSON.parse(JSON.stringify(value) ?? 'null');

/** What is asked of a module. Each job gets its state and gives it back, so any process can do any. */
export type ModuleJobs = {
  offer(input: null): Promise<Offer>;
  generate(seed: number): Promise<Json>;
  call(input: { call: MadeCall; state: Json }): Promise<{ result: Json; state: Json }>;
  grade(input: Finish & { task: OwnTask }): Promise<z.output<typeof gradeSchema>>;
};

export function moduleJobs(load: () => Promise<EnvironmentModule>): ModuleJobs {
  return {
    async offer() {
      const { tools = {}, grade, generate } = await load();
      const listed = Object.entries(tools).map(([name, { description = '', parameters, readOnly = false, run }]) => {
        if (typeof run !== 'function') throw new Error(`its tool ${name} has no function "run"`);
        return { name, description, parameters: parameters ?? { type: 'object', properties: {} }, readOnly };
      });
      return { tools: listed, grades: Boolean(grade), generates: Boolean(generate), hasState: true };
    },
    async generate(seed) {
      const random = new Random('own task', seed);
      return asJson(await (await load()).generate?.(() => random.next()));
    },
    async call({ call, state: before }) {
      const tool = (await load()).tools?.[call.name];
      const state = structuredClone(before);
      try {
        return { result: asJson(await tool?.run(call.arguments as never, state as never)), state: asJson(state) };
      } catch (error) {
        return { result: { error: messageOf(error) }, state: asJson(state) };
      }
    },
    async grade(episode) {
      const { data } = gradeSchema.safeParse(await (await load()).grade?.(episode));
      if (data) return data;
      throw new Error('it returns neither true, false nor { passed, reason }');
    },
  };
}
