import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type postgres from 'postgres';
import { range } from '../core/util/arrays.js';

/** A notification holds under 8,000 bytes. */
const PIECE_BYTES = 7800;
const [MORE, LAST] = ['+', '.'];

/** Messages between workers, through Postgres. One may be lost, and behind a transaction pooler all are. */
export interface Messages {
  send(channel: string, message: object): Promise<void>;
  listen(channel: string, onMessage: (message: unknown) => void): Promise<void>;
}

export function messagesOf(client: postgres.Sql): Messages {
  return {
    async send(channel, message) {
      const text = deflateRawSync(JSON.stringify(message), { level: 1 }).toString('base64');
      const count = Math.ceil(text.length / PIECE_BYTES);
      // Postgres delivers a statement's notifications together and in order, and drops equal ones.
      const pieces = range(count).map(
        (place) =>
          `${place} ${place + 1 < count ? MORE : LAST} ${text.slice(place * PIECE_BYTES, (place + 1) * PIECE_BYTES)}`,
      );
      await client`select pg_notify(${channel}, piece) from unnest(string_to_array(${pieces.join(',')}, ',')) piece`;
    },
    async listen(channel, onMessage) {
      let text = '';
      await client.listen(channel, (payload) => {
        const [place, ending, piece] = payload.split(' ');
        text = (place === '0' ? '' : text) + piece;
        if (ending === LAST) onMessage(JSON.parse(inflateRawSync(Buffer.from(text, 'base64')).toString()));
      });
    },
  };
}
