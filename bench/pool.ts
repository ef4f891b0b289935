// The pool's ranking, compression, privacy and speed. `npm run bench -- pool [DATA_FOLDER [PART...]]`
import { measureCompression } from './pool/compression.js';
import { measureCoverage } from './pool/coverage.js';
import { measurePrivacy } from './pool/privacy.js';
import { measureNext, measureRanking } from './pool/ranking.js';
import { measureSpeed } from './pool/speed.js';

const PARTS = new Map<string, () => Promise<void> | void>([
  ['ranking', measureRanking],
  ['coverage', measureCoverage],
  ['next', measureNext],
  ['compression', measureCompression],
  ['privacy', measurePrivacy],
  ['speed', measureSpeed],
]);

const wanted = process.argv.length > 3 ? process.argv.slice(3) : [...PARTS.keys()];
if (wanted.every((name) => PARTS.has(name))) {
  for (const name of wanted) {
    console.log(`\n${name}`);
    await PARTS.get(name)?.();
  }
} else {
  console.error(`After the data folder, name parts: ${[...PARTS.keys()].join(', ')}.`);
  process.exitCode = 2;
}
