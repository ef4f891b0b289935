import { z } from 'zod';

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  /** These two are spelt as the chat protocol has them. */
  tool_calls?: { id: string; type: 'function'; function: ToolCall }[];
  tool_call_id?: string;
}

export interface ToolCall {
  name: string;
  /** JSON, unless the agent has botched it. */
  arguments: string;
}

export interface OfferedTool {
  type: 'function';
  /** `parameters` is a JSON schema. */
  function: { name: string; description: string; parameters: Record<string, unknown> };
}

/** A reply of a module or a command that is more than a text. */
export const replySchema = z
  .object({
    text: z.string().nullish(),
    toolCalls: z.array(z.object({ name: z.string(), arguments: z.unknown().optional() })).optional(),
    tokens: z.number().int().min(0).max(1e9).optional(),
    truncated: z.boolean().optional(),
  })
  .refine(({ text, toolCalls }) => typeof text === 'string' || toolCalls)
  .transform(({ text, toolCalls, ...rest }) => ({ ...rest, text: text ?? '', ...withCalls(toolCalls) }));

/** Servers and modules give arguments as JSON or as an object. */
export function withCalls(calls?: { name: string; arguments?: unknown }[] | null): { toolCalls?: ToolCall[] } {
  const written = (given: unknown): string => (typeof given === 'string' ? given : JSON.stringify(given ?? {}));
  return calls?.length
    ? { toolCalls: calls.map((call) => ({ name: call.name, arguments: written(call.arguments) })) }
    : {};
}

/** What a module is called with, and what a command reads as JSON. */
export interface ChatRequest {
  messages: Message[];
  maxTokens: number;
  temperature: number;
  tools?: OfferedTool[];
  /** The agent's `model`, or the one that its trainer has made. */
  model?: string;
}

/** One try at a call. `detail` may hold secrets, and is stored only after `redact`. */
export type Attempt =
  /** `temperature` is the one that was really sent, or null if none was. */
  | {
      kind: 'reply';
      text: string;
      toolCalls?: ToolCall[];
      truncated?: boolean;
      tokens?: number;
      temperature?: number | null;
    }
  /** Another try may work. */
  | { kind: 'fault' | 'unreachable' | 'timeout' | 'throttled'; detail: string; waitMs?: number }
  /** Another try will not. `fix` is for the case that every request is rejected. */
  | { kind: 'rejected'; detail: string; fix: string };

/** One way to reach an agent. */
export interface Chat {
  send(request: ChatRequest, signal: AbortSignal): Promise<Attempt>;
  /** What to check when it never answers. */
  advice: string;
  close?(): void;
}

export const MAX_REPLY_CHARACTERS = 1_000_000;
