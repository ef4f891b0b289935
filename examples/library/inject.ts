import { AebClient } from 'aeb';
import { smallRun, untilGeneration } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun('search.generations=1000'));
await untilGeneration(run, 1);

// What the cameras in the field are suspected of.
console.log(await run.inject({ steps: [{ operator: 'jpeg', parameters: { quality: 35 } }] }));
await run.setBudget({ generations: (await run.status()).generations + 2 });
console.log(`The run is ${(await run.wait()).status}.`);
await client.close();
