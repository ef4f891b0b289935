import { closeSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Groups, Hash } from '../core/samples/target.js';
import { groupBy, range, sum } from '../core/util/arrays.js';
import { refuseNewer } from '../core/util/format-version.js';
import { restoreOrder } from '../core/util/load-balance.js';
import { together } from '../core/util/together.js';
import type { ArtifactPart, ArtifactStore } from './artifacts.js';
import { damagedArtifact } from './store-errors.js';

const FORMAT_VERSION = 1;

/** Ingested samples. Their bytes lie end to end in chunks; each list here has one entry a sample. */
export interface DatasetIndex {
  formatVersion: typeof FORMAT_VERSION;
  chunks: { hash: Hash; samples: number }[];
  lengths: number[];
  /** CRC-32 of each sample, where they are large enough to be fetched singly from a bucket. */
  checksums?: number[];
  keys: number[];
  /** In the user's data, unreadable records counted. */
  positions: number[];
  names: string[];
  labels: string[];
  groups?: Groups;
  /** The key that a sample shares with the rest of its cluster. Absent where each stands alone. */
  clusters?: number[];
  /** The training samples that belong to a cluster of the test data. */
  inTest?: number[];
  /** The index as it was read, before the two above were added. It holds the column of `data.cluster` as a group. */
  asRead?: Hash;
  /** How many records the data has, where these are a draw from them. */
  drawnFrom?: number;
  unreadable: { name: string; reason: string }[];
}

export interface DatasetRecord {
  bytes: Uint8Array;
  key: number;
  position: number;
  name: string;
  label: string;
  groups?: Record<string, string>;
}

const CHUNK_BYTES = 16 << 20;
/** For smaller samples, a request each would cost more than the rest of their chunk does. */
const SINGLY_FROM_BYTES = 32 << 10;

/** Holds one chunk of samples in memory at most. */
export class DatasetWriter {
  readonly index: DatasetIndex = {
    formatVersion: FORMAT_VERSION,
    chunks: [],
    lengths: [],
    keys: [],
    positions: [],
    names: [],
    labels: [],
    unreadable: [],
  };
  private buffer = new Uint8Array(CHUNK_BYTES);
  private bytes = 0;
  private samples = 0;
  private readonly checksums: number[] = [];

  constructor(private readonly store: ArtifactStore) {}

  async add({ bytes, key, position, name, label, groups = {} }: DatasetRecord): Promise<void> {
    if (this.bytes + bytes.length > this.buffer.length) await this.flush();
    if (bytes.length > this.buffer.length) this.buffer = new Uint8Array(bytes.length);
    this.buffer.set(bytes, this.bytes);
    this.bytes += bytes.length;
    this.samples++;
    this.index.lengths.push(bytes.length);
    this.checksums.push(crc32(bytes));
    this.index.keys.push(key);
    this.index.positions.push(position);
    this.index.names.push(name);
    this.index.labels.push(label);
    for (const [column, value] of Object.entries(groups)) {
      // No prototype, so any column's name is a safe key.
      this.index.groups ??= Object.create(null) as Groups;
      this.index.groups[column] ??= [];
      this.index.groups[column].push(value);
    }
  }

  async finish(): Promise<Hash> {
    await this.flush();
    const { lengths } = this.index;
    if (sum(lengths) > SINGLY_FROM_BYTES * lengths.length) this.index.checksums = this.checksums;
    return this.store.putJson(this.index);
  }

  private async flush(): Promise<void> {
    if (this.samples === 0) return;
    this.index.chunks.push({ hash: await this.store.put(this.buffer.subarray(0, this.bytes)), samples: this.samples });
    [this.bytes, this.samples] = [0, 0];
  }
}

/**
 * Reads single samples by position, so that the system's file cache holds the data and this process does not. Nothing
 * is fetched or checked before it is read.
 */
export class Dataset {
  private readonly chunkOf: Uint32Array;
  private readonly offsetOf: Uint32Array;
  /** Of the chunks that were found whole. */
  private readonly paths = new Map<number, string>();

  private constructor(
    readonly index: DatasetIndex,
    private readonly store: ArtifactStore,
  ) {
    this.chunkOf = new Uint32Array(index.lengths.length);
    this.offsetOf = new Uint32Array(index.lengths.length);
    let sample = 0;
    index.chunks.forEach(({ samples }, chunk) => {
      for (let i = 0, offset = 0; i < samples; i++, offset += index.lengths[sample++]) {
        this.chunkOf[sample] = chunk;
        this.offsetOf[sample] = offset;
      }
    });
  }

  static async open(store: ArtifactStore, hash: Hash): Promise<Dataset> {
    const index = await store.getJson<DatasetIndex>(hash);
    refuseNewer(`The stored data set ${hash}`, index, FORMAT_VERSION);
    return new Dataset(index, store);
  }

  async read(samples: number[]): Promise<Uint8Array[]> {
    const byChunk = [...groupBy(range(samples.length), (place) => this.chunkOf[samples[place]])];
    const read = byChunk.map(([chunk, places]) =>
      this.readIn(
        chunk,
        places.map((place) => samples[place]),
      ),
    );
    return restoreOrder(
      byChunk.map(([, places]) => places),
      await together(read),
    );
  }

  private async readIn(chunk: number, samples: number[]): Promise<Uint8Array[]> {
    const {
      store,
      index: { chunks, lengths, checksums },
    } = this;
    const { hash } = chunks[chunk];
    const kept = this.paths.get(chunk);
    const read = kept && this.readFile(kept, samples);
    if (read) return read;
    if (checksums && store.isOnlyInBucket(hash)) {
      const partOf = (sample: number): ArtifactPart => ({
        hash,
        offset: this.offsetOf[sample],
        length: lengths[sample],
        checksum: checksums[sample],
      });
      return together(samples.map((sample) => store.part(partOf(sample))));
    }
    const path = await store.path(hash);
    this.paths.set(chunk, path);
    const found = this.readFile(path, samples);
    if (found) return found;
    throw damagedArtifact(path);
  }

  /** Null if the file is gone, as a bucket's cache may let it go at any time. */
  private readFile(path: string, samples: number[]): Uint8Array[] | null {
    let file: number;
    try {
      file = openSync(path, 'r');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
      throw error;
    }
    try {
      return samples.map((sample) => {
        const bytes = new Uint8Array(this.index.lengths[sample]);
        if (readSync(file, bytes, 0, bytes.length, this.offsetOf[sample]) === bytes.length) return bytes;
        throw damagedArtifact(path);
      });
    } finally {
      closeSync(file);
    }
  }
}
