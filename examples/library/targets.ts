import { AebClient } from 'aeb';
import { demoFile, smallRun, untilGeneration } from './small-run.js';

const client = new AebClient();
const run = await client.start(smallRun('search.generations=1000'));
await untilGeneration(run, 1);

// The same file stands in for other models here.
console.log(await run.addTarget(demoFile('model.onnx'), ['name=candidate']));
console.log(await run.swapTarget('candidate', demoFile('model.onnx'), ['name=newer-candidate']));
await run.setBudget({ generations: 3 });
console.log((await run.wait()).models.map(({ name }) => name).join(', '));
await client.close();
