import { AebClient } from 'aeb';
import { smallRun, untilGeneration } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun('search.generations=1000'));
await untilGeneration(run, 1);

console.log((await run.pause()).status);
console.log((await run.resume()).status);
console.log((await run.cancel()).status);
await client.close();
