import { LRUCache } from 'lru-cache';

/** Keeps the results of the latest few loads. A load that fails is forgotten, so the next call tries again. */
export class LoadCache<T> {
  private readonly loads: LRUCache<string, Promise<T>>;

  constructor(max: number, dispose: (value: T) => unknown = () => {}) {
    this.loads = new LRUCache({ max, dispose: (load) => load.then(dispose).catch(() => {}) });
  }

  get(key: string, load: () => Promise<T>): Promise<T> {
    const kept = this.loads.get(key);
    if (kept) return kept;
    const loading = load();
    this.loads.set(key, loading);
    loading.catch(() => this.forget(key, loading));
    return loading;
  }

  /** Unless another load has taken its place. */
  forget(key: string, load: Promise<T>): void {
    if (this.loads.peek(key) === load) this.loads.delete(key);
  }

  delete(key: string): void {
    this.loads.delete(key);
  }

  clear(): void {
    this.loads.clear();
  }
}
