// One process of the bare loop: ONNX Runtime on one ready batch, over and over. It answers with images a second.
import type { BareLoop } from './bare.js';

process.env.ORT_DISABLE_TELEMETRY = '1';
const { InferenceSession, Tensor } = await import('onnxruntime-node');
const [model, side, threads] = process.argv.slice(2);
const session = await InferenceSession.create(model, { intraOpNumThreads: Number(threads) });

process.on('message', async ({ batch, seconds }: Pick<BareLoop, 'batch'> & { seconds: number }) => {
  const shape = [batch, 3, Number(side), Number(side)];
  const pixels = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => Math.sin(i));
  const feeds = { [session.inputNames[0]]: new Tensor(pixels, shape) };
  await session.run(feeds);
  const started = performance.now();
  let images = 0;
  for (; performance.now() - started < 1000 * seconds; images += batch) await session.run(feeds);
  process.send?.(images / ((performance.now() - started) / 1000));
});
process.send?.('ready');
