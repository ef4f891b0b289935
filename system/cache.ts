/** Keeps the results of the latest few loads. A load that fails is forgotten, so the next call tries again. */
export class LoadCache<T> {
  private readonly entries = new Map<string, Promise<T>>();

  constructor(
    private readonly capacity: number,
    private readonly dispose: (value: T) => unknown = () => {},
  ) {}

  get(key: string, load: () => Promise<T>): Promise<T> {
    const entry = this.entries.get(key) ?? load();
    this.entries.delete(key);
    this.entries.set(key, entry);
    entry.catch(() => this.entries.get(key) === entry && this.entries.delete(key));
    this.shrinkTo(this.capacity);
    return entry;
  }

  shrinkTo(size: number): void {
    for (const [oldest, value] of this.entries) {
      if (this.entries.size <= size) break;
      this.entries.delete(oldest);
      value.then(this.dispose).catch(() => {});
    }
  }
}
