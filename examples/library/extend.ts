import { AebClient } from 'aeb';
import { smallRun } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun());
console.log(`${(await run.wait()).generations} generations`);

await run.extend({ generations: 2 });
console.log(`${(await run.wait()).generations} generations`);
await client.close();
