import OpenAI, { APIConnectionError, APIError } from 'openai';
import { z } from 'zod';
import { messageOf } from '../../../core/errors.js';
import type { Attempt, Chat, ChatRequest } from './chat.js';
import type { AgentSettings } from './settings.js';

const completionSchema = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.object({
          content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
          refusal: z.string().nullish(),
        }),
      }),
    )
    .min(1),
  usage: z
    .object({ total_tokens: z.number().int().min(1).max(1e9) })
    .nullish()
    .catch(null),
});

const KEY_FIX = 'Check its "key" or "keyVariable"';
const FIXES: Record<number, string> = {
  401: KEY_FIX,
  402: "Top up the account's credit, or change its key",
  403: KEY_FIX,
  404: 'Check its "model", and that its "url" ends as the server wants, usually in /v1,',
};
/** The longest that Node's timers take. The caller's signal sets the real limit, which also covers the body. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** `Retry-After` is in seconds or a date. Some servers add a finer `retry-after-ms`. */
export function retryAfterMs(headers: Headers | undefined, now = Date.now()): number | undefined {
  const [fine, coarse] = ['retry-after-ms', 'retry-after'].map((name) => headers?.get(name) || 'none');
  const wait = [Number(fine), 1000 * Number(coarse), Date.parse(coarse) - now].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function codeOf(error: unknown): string | undefined {
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
  return typeof code === 'string' ? code : cause ? codeOf(cause) : undefined;
}

function attemptOf(error: unknown): Attempt {
  if (error instanceof APIConnectionError) {
    const code = codeOf(error.cause) ?? 'no connection';
    return { kind: /REFUSED|NOTFOUND|CERT|SSL/.test(code) ? 'unreachable' : 'fault', detail: code };
  }
  if (!(error instanceof APIError) || error.status === undefined) return { kind: 'fault', detail: messageOf(error) };
  const [detail, waitMs] = [`HTTP ${error.message}`, retryAfterMs(error.headers)];
  const status = error.code === 'insufficient_quota' ? 402 : error.status;
  if (status === 429) return { kind: 'throttled', detail, waitMs };
  if (status >= 500 || status === 408 || status === 409) return { kind: 'fault', detail, waitMs };
  return { kind: 'rejected', detail, fix: FIXES[status] ?? 'Check its "model", "maxTokens" and "body"' };
}

function replyOf(body: unknown): Attempt {
  const completion = completionSchema.safeParse(body).data;
  if (!completion) return { kind: 'fault', detail: 'its answer is no chat completion' };
  const [{ message, finish_reason: reason }] = completion.choices;
  if (reason === 'content_filter') return { kind: 'rejected', detail: 'a content filter', fix: 'Check its "model"' };
  const content = Array.isArray(message.content) ? message.content.map(({ text }) => text).join('') : message.content;
  const tokens = completion.usage?.total_tokens;
  return { kind: 'reply', text: content || message.refusal || '', truncated: reason === 'length', tokens };
}

/** Any server that speaks OpenAI's chat completions. */
export function endpointChat(url: string, key: string | undefined, { headers, body }: AgentSettings): Chat {
  // All is spelt out, so that no OPENAI_ variable sends an account's key or id to another server.
  const client = new OpenAI({
    baseURL: url.replace(/\/chat\/completions\/?$/, ''),
    apiKey: key ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: { ...(key === undefined && { Authorization: null }), ...headers },
    maxRetries: 0,
    timeout: NO_TIMEOUT_MS,
    logLevel: 'off',
  });
  // Reasoning models refuse `max_tokens` and any temperature, and older servers know nothing else.
  const refused = new Set<string>();

  async function send(request: ChatRequest, signal: AbortSignal): Promise<Attempt> {
    const { messages, maxTokens, temperature, model = '' } = request;
    const optional = {
      [refused.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
      ...(!refused.has('temperature') && { temperature }),
    };
    try {
      return replyOf(
        await client.chat.completions.create({ ...optional, ...body, model, messages, stream: false }, { signal }),
      );
    } catch (error) {
      const isUnsupported = error instanceof APIError && String(error.code).startsWith('unsupported_');
      const name = isUnsupported ? String(error.param) : '';
      if (!['max_tokens', 'temperature'].includes(name) || !(name in optional)) return attemptOf(error);
      refused.add(name);
      return send(request, signal);
    }
  }
  return { send, advice: 'Start its server, or correct its "url"' };
}
