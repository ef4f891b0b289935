import { fileURLToPath } from 'node:url';
import type { RunHandle, StartOptions } from 'aeb';

export function demoFile(name: string): string {
  return fileURLToPath(new URL(`../../../examples/fashion-mnist/${name}`, import.meta.url));
}

/** A search of a few seconds on the demo's model. `set` takes what `--set` does. */
export function smallRun(...set: string[]): StartOptions {
  const search = { generations: 3, population: 12, finalists: 3, finalistSamples: 100, confirmSamples: 200 };
  return { config: { search }, models: [demoFile('model.onnx')], data: demoFile('test-images-idx3-ubyte.gz'), set };
}

export async function untilGeneration(run: RunHandle, generation: number): Promise<void> {
  for await (const { generations } of run.follow()) if (generations >= generation) return;
}
