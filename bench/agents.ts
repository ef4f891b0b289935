// `npm run bench -- agents [ranking|separation|maps|weaknesses]... [--seed N] [--scale X]`. It needs no data and no services.
import { parseArgs } from 'node:util';
import { benchMaps } from './agents/maps.js';
import { benchRanking } from './agents/ranking.js';
import { benchSeparation } from './agents/separation.js';
import { benchWeaknesses } from './agents/weaknesses.js';

const PARTS = { ranking: benchRanking, separation: benchSeparation, maps: benchMaps, weaknesses: benchWeaknesses };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '100' }, scale: { type: 'string', default: '1' } },
});
// Like the other benchmarks, it may be given the data folder.
const named = Object.entries(PARTS).filter(([name]) => positionals.includes(name));
for (const [, part] of named.length > 0 ? named : Object.entries(PARTS))
  await part(Number(values.seed), Number(values.scale));
