import { execFileSync } from 'node:child_process';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { parquetMetadata } from 'hyparquet';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { expect, test } from 'vitest';
import { formatBytes, LIMITS, MIB } from '../../../core/config/limits.js';
import { range } from '../../../core/util/arrays.js';
import { count } from '../../../core/util/format.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import { idxFile, npyFile, picture } from '../../support/image-data.js';
import { classifier } from '../../support/onnx-models.js';
import { COLLECTION } from '../../support/readers.js';
import { folderWith } from '../../support/scratch-files.js';
import { repoPath } from '../../support/stack.js';

test('docs/reference/limits.md states every limit with its value', () => {
  const rows = readFileSync(repoPath('docs/reference/limits.md'), 'utf8')
    .split('\n')
    .map((line) => line.split('|').map((cell) => cell.trim()));
  const stated = rows
    .filter((cells) => /^`\w+`$/.test(cells[3] ?? ''))
    .map((cells) => [cells[3].slice(1, -1), cells[2]]);
  const values = Object.entries(LIMITS).map(([name, value]) => [
    name,
    (/Bytes$/.test(name) ? formatBytes : count)(value),
  ]);
  expect(Object.fromEntries(stated)).toEqual(Object.fromEntries(values));
});

/** Gzip of `head` and then so many MiB of `unit`. Members may follow each other, so one serves for all. */
function packed(head: string, unit: string, mebibytes: number): Buffer {
  const member = gzipSync(unit.repeat(Math.floor(MIB / unit.length)));
  return Buffer.concat([gzipSync(head), ...range(mebibytes).map(() => member)]);
}

const COLUMNS = [
  { name: 'a', data: [1, 2], type: 'INT32' },
  { name: 'label', data: [0, 1], type: 'INT32' },
];

function parquetClaiming(group: object): Uint8Array {
  const file = parquetWriteBuffer({ columnData: COLUMNS });
  const metadata = parquetMetadata(file);
  const writer = new ByteWriter();
  writer.appendBytes(new Uint8Array(file, 0, file.byteLength - 8 - metadata.metadata_length));
  writeMetadata(writer, { ...metadata, row_groups: [{ ...metadata.row_groups[0], ...group }] });
  writer.appendBytes(Buffer.from('PAR1'));
  return new Uint8Array(writer.getBuffer());
}

async function pngClaiming(width: number, height: number): Promise<Buffer> {
  const png = await encodePng(picture(0));
  png.writeUInt32BE(width, 16);
  png.writeUInt32BE(height, 20);
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
  return png;
}

function zipClaiming(name: string, content: Uint8Array, unpackedBytes: number): Buffer {
  const zip = Buffer.from(zipSync({ [name]: Buffer.concat([content, Buffer.alloc(MIB)]) }));
  zip.writeUInt32LE(unpackedBytes, zip.indexOf('PK\x01\x02') + 24);
  return zip;
}

const header = (...shape: number[]): Buffer => npyFile('|u1', shape, new Uint8Array(0));
const doubling = (step: (n: number) => string): string => `k0: &k0 {a: 1}\n${range(45, 1).map(step).join('\n')}`;
const CONFIG = 'models: m.onnx\ndata: d\n';
const LONG_RECIPE = { steps: Array(13).fill(COLLECTION.challenges[0].recipe.steps[0]) };

/** The reader, the file, its content or its size as a file with a hole, and the refusal. */
const CASES: [string, string, string | Uint8Array | number, RegExp][] = [
  ['config', 'packed.yaml', packed('', '# a\n', 1024), /limit of 1 MiB/],
  ['config', 'brackets.yaml', `seed: ${'['.repeat(1_000_000)}`, /more than 16 levels/],
  ['config', 'dashes.yaml', '- '.repeat(500_000), /more than 16 levels/],
  [
    'config',
    'keys.yaml',
    range(100_000)
      .map((n) => `k${n}: 1\n`)
      .join(''),
    /limit of 5,000 keys/,
  ],
  ['config', 'aliases.yaml', doubling((n) => `k${n}: &k${n} [*k${n - 1}, *k${n - 1}]`), /alias count/],
  ['config', 'merges.yaml', doubling((n) => `k${n}: &k${n} {<<: [*k${n - 1}, *k${n - 1}]}`), /alias count/],
  ['config', 'population.yaml', `${CONFIG}search: {population: 1e9}`, /population .* up to 2000/],
  ['config', 'length.yaml', `${CONFIG}search: {maxLength: 13}`, /maxLength .* up to 12/],
  ['config', 'side.yaml', 'models: {path: m.onnx, size: 100000}\ndata: d', /size .* up to 4096/],
  [
    'collection',
    'long/collection.json',
    JSON.stringify({ ...COLLECTION, challenges: [{ ...COLLECTION.challenges[0], recipe: LONG_RECIPE }] }),
    /recipe.steps.*12/,
  ],
  ['collection', 'deep/collection.json', '['.repeat(20 * MIB), /limit of 200 levels/],
  ['classes', 'names.txt', packed('', 'cat\n', 1024), /limit of 8 MiB/],
  ['classes', 'names.json', `['a', ${'['.repeat(MIB / 2)}`, /limit of 200 levels|more than 16 levels/],
  ['tokenizer', 'big/tokenizer.json', LIMITS.tokenizerBytes + 1, /limit of 256 MiB/],
  ['model', 'huge.onnx', LIMITS.modelBytes + 1, /over 2 GB/],
  ['model', 'batch.onnx', classifier({ batch: 1e9 })['model.onnx'], /limit of 65,536 samples/],

  ['image', 'area.png', await pngClaiming(30_000, 30_000), /limit of 100 million pixels/],
  ['image', 'side.png', await pngClaiming(70_000, 1), /65535 a side/],
  ['image', 'huge.png', LIMITS.imageBytes + 1, /limit of 512 MiB/],
  ['images', 'line.csv.gz', packed('path,label\n', 'a', 4096), /line 2: longer than the limit of 8 MiB/],
  [
    'images',
    'quote.csv.gz',
    packed('path,label\n"', `${'a'.repeat(999)}\n`, 4096),
    /line 2: .* not closed within the limit of 8 MiB/,
  ],
  ['images', 'images-idx3-ubyte.gz', gzipSync(idxFile([2 ** 32 - 1, 28, 28], [])), /limits of 100,000,000 records/],
  ['images', 'x.npy.gz', gzipSync(header(2, 60_000, 60_000, 3)), /256 MiB a record/],
  ['images', 'short.npz', zipSync({ 'x.npy': header(1000, 9000, 9000), 'y.npy': header(1000) }), /truncated/],
  ['images', 'huge.bin', LIMITS.cifarBytes + 1, /limit of 2 GiB/],

  ['table', 'huge.csv', LIMITS.tableBytes + 1, /limit of 1 GiB/],
  ['table', 'rows.csv.gz', packed('a,label\n', '1,0\n', 1000), /limit of 10,000,000 rows/],
  ['table', 'cells.csv.gz', packed('', `${'10,'.repeat(999)}0\n`, 1000), /limit of 50,000,000 cells/],
  ['table', 'columns.csv', `${'1,'.repeat(2_000_000)}0\n`, /limit of 1,000,000 columns/],
  ['table', 'rows.parquet', parquetClaiming({ num_rows: 2n ** 31n }), /limit of 10,000,000 rows/],
  ['table', 'group.parquet', parquetClaiming({ total_byte_size: 2n ** 40n }), /limit of 2 GiB/],
  [
    'table',
    'page.parquet',
    new Uint8Array(
      parquetWriteBuffer({ columnData: COLUMNS, codec: 'GZIP', compressors: { GZIP: () => packed('', 'a', 2000) } }),
    ),
    /damaged/,
  ],
  ['graph', 'nodes.npz', zipClaiming('x.npy', header(50_000_000, 2), 2 ** 31), /limit of 1,000,000 nodes/],
  [
    'graph',
    'features.npz',
    zipClaiming('x.npy', header(100_000, 10_000), 2 ** 31),
    /limit of 250,000,000 feature values/,
  ],
  ['pool', 'scores.json.gz', packed('[', ' ', 600), /limit of 500 MiB/],
  ['pool', 'log.eval', zipClaiming('header.json', Buffer.from('{}'), 2 ** 31), /limit of 500 MiB/],
  ['pool', 'deep.jsonl', `{"a":${'['.repeat(5000)}${']'.repeat(5000)}}`, /limit of 200 levels/],
];

test('input past a limit is refused by name, in a process with a heap of 192 MB that never holds 512 MB', () => {
  const folder = folderWith(
    Object.fromEntries(CASES.map(([, name, content]) => [name, typeof content === 'number' ? '' : content])),
  );
  for (const [, name, content] of CASES) if (typeof content === 'number') truncateSync(join(folder, name), content);
  const tasks = JSON.stringify(CASES.map(([reader, name]) => [reader, join(folder, name)]));
  const command = ['--max-old-space-size=192', '--import', 'tsx', repoPath('test/core/read-each.ts'), tasks];
  const { refusals, peakKilobytes } = JSON.parse(
    execFileSync(process.execPath, command, { encoding: 'utf8', timeout: 100_000 }),
  );
  for (const [i, [, name, , message]] of CASES.entries()) expect.soft(refusals[i], name).toMatch(message);
  expect(peakKilobytes).toBeLessThan(512_000);
});
