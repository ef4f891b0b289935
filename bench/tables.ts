// `npm run bench -- tables DATA [findings|adult|wdbc] [SEED...]`: columns, slices and fairness on Adult, and the
// Fragility Index on WDBC.
import { range } from '../core/util/arrays.js';
import { onFreshStack } from './harness.js';
import { adult } from './tables/adult.js';
import { findings } from './tables/findings.js';
import { wdbc } from './tables/wdbc.js';

const [part, ...seeds] = process.argv.slice(3);
const isWanted = (name: string): boolean => part === undefined || part === name;

await onFreshStack(async (timed) => {
  if (isWanted('findings')) await findings(timed);
  if (isWanted('adult')) await adult(timed);
  if (isWanted('wdbc')) await wdbc(timed, seeds.length > 0 ? seeds.map(Number) : range(4));
});
