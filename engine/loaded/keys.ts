/** Works out an object's key once, since every batch asks for its model and its samples. */
export function keyedBy<T extends object>(keyOf: (value: T) => string): (value: T) => string {
  const keys = new WeakMap<T, string>();
  return (value) => {
    const key = keys.get(value) ?? keyOf(value);
    keys.set(value, key);
    return key;
  };
}
