import { AebClient } from 'aeb';
import { smallRun, untilGeneration } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun('search.generations=1000'));
await untilGeneration(run, 1);

console.log(await run.setWeights({ challenge: 0.4, novelty: 0.2 }));
console.log(await run.setBudget({ queries: 1500 }));
console.log(`The run is ${(await run.wait()).status}.`);
await client.close();
