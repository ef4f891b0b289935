import { AebClient } from 'aeb';
import { smallRun } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun('review=required'));
for await (const { progress } of run.follow()) if (progress.phase === 'review') break;

const [first, ...others] = (await run.result()).challenges;
console.log(await run.review(first.id, 'reject'));
for (const { id } of others) console.log(await run.review(id, 'accept'));
console.log(`The run is ${(await run.wait()).status}.`);
await client.close();
