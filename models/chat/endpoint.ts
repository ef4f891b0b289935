import { connectionFailure, request as httpRequest } from '../../system/http/request.js';
import type { Attempt, Chat, ChatRequest } from './chat.js';
import { attemptOf, type HttpReply } from './completion.js';
import { type AgentSettings, TOKEN_LIMITS } from './settings.js';

/** What a model that takes no temperature runs at. */
const USUAL_TEMPERATURE = 1;
const REFUSED_LIMIT =
  /max_completion_tokens\W+instead|(unsupported|not supported).*max_tokens|max_tokens.*(unsupported|not supported)/i;

/** Reasoning models refuse `max_tokens` and a temperature, and older servers know no other limit. */
interface Refusals {
  maxTokens: boolean;
  temperature: boolean;
}

async function post(url: URL, headers: Record<string, string>, body: object, signal: AbortSignal): Promise<HttpReply> {
  const response = await httpRequest({ url, headers, body: JSON.stringify(body) }, signal);
  return { ...response, text: new TextDecoder().decode(response.body) };
}

/** Any server that speaks OpenAI's chat completions. */
export function endpointChat(address: string, key: string | undefined, settings: AgentSettings): Chat {
  const { body } = settings;
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  const headers = {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
    // Where Azure's versioned API looks for it.
    ...(key && url.searchParams.has('api-version') && { 'api-key': key }),
    ...settings.headers,
  };
  const hasLimit = TOKEN_LIMITS.some((name) => name in body);
  let known: Refusals = { maxTokens: false, temperature: false };

  async function send(request: ChatRequest, signal: AbortSignal, refused: Refusals): Promise<Attempt> {
    const { messages, tools, maxTokens, temperature, model = '' } = request;
    // 0 is the default, and asks for the least that the model takes. Any other temperature is the user's choice.
    const mayOmit = [0, USUAL_TEMPERATURE].includes(temperature) && !('temperature' in body);
    const fields = {
      ...(!hasLimit && { [refused.maxTokens ? 'max_completion_tokens' : 'max_tokens']: maxTokens }),
      ...(!(refused.temperature && mayOmit) && { temperature }),
      ...body,
    };
    const attempt: Attempt = await post(
      url,
      headers,
      { ...fields, model, messages, ...(tools && { tools }), stream: false },
      signal,
    ).then((reply) => attemptOf(reply, maxTokens), connectionFailure);
    if (attempt.kind === 'reply') {
      // Only a reply shows that the refusal was of the field, and not of one prompt.
      known = {
        maxTokens: known.maxTokens || refused.maxTokens,
        temperature: known.temperature || refused.temperature,
      };
      return { ...attempt, temperature: typeof fields.temperature === 'number' ? fields.temperature : null };
    }
    if (attempt.kind !== 'rejected') return attempt;
    // A server that only finds the limit too high might ignore the other name, and then have no limit at all.
    if (!hasLimit && !refused.maxTokens && REFUSED_LIMIT.test(attempt.detail))
      return send(request, signal, { ...refused, maxTokens: true });
    if (!/temperature/i.test(attempt.detail) || 'temperature' in body) return attempt;
    if (mayOmit) return refused.temperature ? attempt : send(request, signal, { ...refused, temperature: true });
    return { ...attempt, fix: `Take "temperature: ${temperature}" out of the config, or choose another "model"` };
  }
  return { send: (request, signal) => send(request, signal, known), advice: 'Start its server, or correct its "url"' };
}
