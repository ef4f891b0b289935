import type { Message } from '../families/conversation.js';

/** What a module is called with, and what a command reads as JSON. */
export interface ChatRequest {
  messages: Message[];
  maxTokens: number;
  temperature: number;
  /** The agent's `model`, or the one that its trainer has made. */
  model?: string;
}

/** One try at a call. `detail` may hold secrets, and is stored only after `redact`. */
export type Attempt =
  /** `temperature` is the one that was really sent, or null if none was. */
  | { kind: 'reply'; text: string; truncated?: boolean; tokens?: number; temperature?: number | null }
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
