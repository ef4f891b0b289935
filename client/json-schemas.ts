import { z } from 'zod';
import { AGENT_DOMAIN, agentConfigSchema } from '../agents/config.js';
import { agentResultSchema } from '../agents/result.js';
import { type ConfigOptions, configSchema, DEFAULT_DOMAIN, mergeOptions } from '../core/config/schema.js';
import { resultSchema } from '../core/result/schema.js';
import { domainNames, optionsOf } from '../domains/index.js';
import { tasksFor } from '../tasks/index.js';

type Node = z.core.JSONSchema.JSONSchema;

/** Adds the short forms that a setting's preprocessing takes, which zod cannot see: one item for a list, and so on. */
function withShortForms(schema: z.ZodPipe, node: Node): void {
  const takes = (value: unknown): boolean => schema.safeParse(value).success;
  if (node.enum)
    node.enum = [...new Set([...node.enum, ...node.enum.map((value) => String(value).toUpperCase()).filter(takes)])];
  const switches = node.type === 'object' ? [null, true, false].filter(takes) : [];
  const short = node.type === 'array' ? (node.items as Node) : switches.length > 0 && { enum: switches };
  if (!short) return;
  const { default: _default, description: _description, ...long } = node;
  for (const key of Object.keys(long)) delete node[key];
  node.anyOf = [long, short];
}

/** The task may be left to be found, so an editor has to know the keys of all. The defaults are the usual task's. */
function withEveryTask(domain: string): ConfigOptions {
  return tasksFor(domain).reduce(
    (all, { options }) => mergeOptions({ ...options, defaults: {} }, all),
    optionsOf(domain),
  );
}

function schemaFor(domain: string): Node {
  const schema = z.toJSONSchema(domain === AGENT_DOMAIN ? agentConfigSchema : configSchema(withEveryTask(domain)), {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // Marks for the config reader, and no keywords of JSON Schema.
      for (const mark of ['path', 'model', 'code']) if (jsonSchema[mark] === true) delete jsonSchema[mark];
      if (zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform)
        withShortForms(zodSchema, jsonSchema);
    },
  });
  const { models, data } = schema.properties as Record<string, Node>;
  models.items = { anyOf: [models.items as Node, { type: 'string', minLength: 1 }] };
  // The models and the test data may come from the command line.
  delete schema.required;
  delete data?.required;
  return schema;
}

/** By domain. */
export function configSchemas(): Map<string, Node> {
  return new Map([...domainNames(), AGENT_DOMAIN].map((domain) => [domain, schemaFor(domain)]));
}

/** Each domain has keys and defaults of its own, so `domain` picks the schema. */
function configJsonSchema(): Node {
  const schemas = configSchemas();
  const cases = [...schemas].map(([domain, { $schema: _schema, ...own }]): Node => {
    const named = {
      properties: { domain: { const: domain } },
      ...(domain !== DEFAULT_DOMAIN && { required: ['domain'] }),
    };
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    return { if: named, then: own };
  });
  return {
    title: 'aeb config',
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: { domain: { enum: [...schemas.keys()], default: DEFAULT_DOMAIN } },
    allOf: cases,
  };
}

/** The files under `schemas/`, by name. */
export function jsonSchemas(): Record<string, Node> {
  return {
    'config.schema.json': configJsonSchema(),
    // As an input, it lets a later version add fields.
    'result.schema.json': {
      title: 'aeb result',
      ...z.toJSONSchema(z.union([resultSchema, agentResultSchema]), { io: 'input', target: 'draft-7', reused: 'ref' }),
    },
  };
}
