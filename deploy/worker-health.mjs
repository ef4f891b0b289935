// A container's health check: exits 0 if the worker in it serves metrics and has a poller on a task queue.
const port = process.env.AEB_METRICS_ADDRESS.split(':').at(-1);
const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
process.exit(/^temporal_num_pollers\{.*\} [1-9]/m.test(metrics) ? 0 : 1);
