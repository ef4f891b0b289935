/**
 * Runs inside the sandbox before the program, and takes away what could differ between two runs. Its value holds the
 * two functions that the host calls; both give a text of bounded length, the only thing that ever leaves.
 */
export function prelude(seed: number, outputLength: number): string {
  return `(() => {
    for (const name of ['Date', 'WeakRef', 'FinalizationRegistry']) delete globalThis[name];
    const { imul } = Math;
    let state = ${seed | 0};
    Math.random = () => {
      state = (state + 0x9e3779b9) | 0;
      let x = imul(state ^ (state >>> 16), 0x85ebca6b);
      x = imul(x ^ (x >>> 13), 0xc2b2ae35);
      return ((x ^ (x >>> 16)) >>> 0) / 4294967296;
    };
    const ignore = () => {};
    globalThis.console = { log: ignore, info: ignore, warn: ignore, error: ignore, assert: ignore };
    globalThis.module = { exports: {} };

    const { parse, stringify } = JSON;
    const { isView } = ArrayBuffer;
    const { apply } = Reflect;
    const { slice } = String.prototype;
    const plain = (_, value) => (isView(value) ? [...value] : value);
    return {
      call(target, json) {
        const result = stringify(apply(target, undefined, parse(json)), plain) ?? 'null';
        return result.length > ${outputLength} ? '' : result;
      },
      describe: (error) => apply(slice, '' + error, [0, 200]),
    };
  })()`;
}
