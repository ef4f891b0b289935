/** Makes each key's value once. With a WeakMap, a value lasts as long as its key. */
export function memoize<Key, Value>(
  make: (key: Key) => Value,
  kept: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown } = new Map(),
): (key: Key) => Value {
  return (key) => {
    if (!kept.has(key)) kept.set(key, make(key));
    return kept.get(key) as Value;
  };
}
