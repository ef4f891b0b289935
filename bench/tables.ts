// `npm run bench -- tables DATA [adult|wdbc] [SEED...]`: fairness on Adult, and the Fragility Index on WDBC.
import { range } from '../core/util/arrays.js';
import { onFreshStack } from './harness.js';
import { adult } from './tables/adult.js';
import { wdbc } from './tables/wdbc.js';

const [part, ...seeds] = process.argv.slice(3);

await onFreshStack(async (timed) => {
  if (part !== 'wdbc') await adult(timed);
  if (part !== 'adult') await wdbc(timed, seeds.length > 0 ? seeds.map(Number) : range(4));
});
