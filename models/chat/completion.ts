import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import { ACCESS_FIXES } from '../../files/named-servers.js';
import { retryAfterMs } from '../../system/http/retry.js';
import { type Attempt, withCalls } from './chat.js';

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

const errorSchema = z.union([
  z
    .string()
    .min(1)
    .transform((message) => ({ message, code: undefined, param: undefined })),
  z.object({ message: z.string(), code: z.unknown().optional(), param: z.unknown().optional() }),
]);
type ServerError = z.output<typeof errorSchema>;

const completionSchema = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.object({
          content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
          refusal: z.string().nullish(),
          tool_calls: z
            .array(z.object({ function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }))
            .nullish(),
        }),
      }),
    )
    .min(1),
  usage: z
    .object({ total_tokens: z.number().int().min(1).max(1e9) })
    .nullish()
    .catch(null),
});

/** Servers have many words for an error or an abort, so a reply is whole only if its `finish_reason` says so. */
const WHOLE =
  /^(|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|finished|normal|tool_(calls|use)|function_call)$/i;
const CUT_OFF = /^((model_)?length|max_tokens|repetition)$/i;
/** OpenAI answers so, with status 400, when a model has spent all its tokens on reasoning. */
const NO_ROOM = /output limit was reached/i;

const FIXES: Record<number, string> = {
  ...ACCESS_FIXES,
  404: 'Check its "model", and that its "url" ends as the server wants, usually in /v1,',
};

function parsed(text: string): { error?: unknown; choices?: { error?: unknown }[] } | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function failureOf(given: number, { message, code, param }: ServerError, waitMs?: number): Attempt {
  const field = typeof param === 'string' && String(code).startsWith('unsupported_') ? `, unsupported: ${param}` : '';
  const detail = `HTTP ${given} ${message}${field}`;
  // A gateway that has already sent 200 puts the true status in the error.
  const status = code === 'insufficient_quota' ? 402 : given >= 300 ? given : Number(code) >= 400 ? Number(code) : 500;
  if (status === 429) return { kind: 'throttled', detail, waitMs };
  if (status >= 500 || status === 408 || status === 409) return { kind: 'fault', detail, waitMs };
  if (status < 400) return { kind: 'rejected', detail, fix: 'Put the address that it redirects to as its "url"' };
  return { kind: 'rejected', detail, fix: FIXES[status] ?? 'Check its "model", "maxTokens" and "body"' };
}

/** What a server's answer to a request for up to `maxTokens` comes to. */
export function attemptOf({ status, headers, text }: HttpReply, maxTokens: number): Attempt {
  const body = parsed(text);
  const stated = body?.error || body?.choices?.[0]?.error;
  if (status >= 300 || stated) {
    const error = errorSchema.safeParse(stated || body).data ?? { message: stated ? JSON.stringify(stated) : text };
    if (NO_ROOM.test(error.message)) return { kind: 'reply', text: '', truncated: true, tokens: maxTokens };
    return failureOf(status, error, retryAfterMs(headers));
  }
  const completion = completionSchema.safeParse(body).data;
  if (!completion) return { kind: 'fault', detail: 'its answer is no chat completion' };
  const [{ message, finish_reason }] = completion.choices;
  const reason = finish_reason ?? '';
  if (reason === 'content_filter') return { kind: 'rejected', detail: 'a content filter', fix: 'Check its "model"' };
  const truncated = CUT_OFF.test(reason);
  if (!truncated && !WHOLE.test(reason)) return { kind: 'fault', detail: `its reply ends in "${reason}"` };
  const content = Array.isArray(message.content) ? message.content.map(({ text }) => text).join('') : message.content;
  const calls = withCalls(message.tool_calls?.map((call) => call.function));
  return {
    kind: 'reply',
    text: content || message.refusal || '',
    ...calls,
    truncated,
    tokens: completion.usage?.total_tokens,
  };
}
