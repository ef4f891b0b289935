import { AebClient } from 'aeb';
import { smallRun } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun());
for await (const { progress, queries } of run.follow()) console.log(`${progress.detail}: ${queries} queries`);

const { challenges } = await run.result();
for (const { description, flipRate } of challenges) console.log(`${Math.round(flipRate * 100)}% flip: ${description}`);
await client.close();
