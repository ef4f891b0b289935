/** What was worked out for the latest few texts. */
export class Recent<T> {
  private readonly values = new Map<string, T>();

  constructor(private readonly capacity: number) {}

  get(key: string): T | undefined {
    return this.values.get(key);
  }

  set(key: string, value: T): T {
    this.values.delete(key);
    this.values.set(key, value);
    if (this.values.size > this.capacity) this.values.delete(this.values.keys().next().value as string);
    return value;
  }

  once(key: string, work: () => T): T {
    return this.set(key, this.get(key) ?? work());
  }
}
