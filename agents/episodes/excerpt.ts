import type { Exchange } from '../families/conversation.js';

const SHOWN = { exchanges: 6, characters: 2400 };

function shortened(text: string): string {
  const half = SHOWN.characters / 2;
  return text.length > SHOWN.characters ? `${text.slice(0, half)}\n[…]\n${text.slice(-half)}` : text;
}

export function excerptOf(transcript: Exchange[]): Exchange[] {
  const half = SHOWN.exchanges / 2;
  return transcript
    .filter((_, i) => i < half || i >= transcript.length - half)
    .map(({ seat, prompt, reply }) => ({ seat, prompt: shortened(prompt), reply: shortened(reply) }));
}
