import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readTextFile } from '../../../domains/files/text.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';

const TEXT = 'name: café\nprice: 5 €\n';

test.each<[string, string | Buffer]>([
  ['a byte-order mark', `\ufeff${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['CR', TEXT.replaceAll('\n', '\r')],
  ['UTF-16LE', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['UTF-16 without a mark', Buffer.from(TEXT, 'utf16le')],
  ['Windows-1252', Buffer.from(TEXT.replace('€', '\x80'), 'latin1')],
  ['gzip', gzipSync(TEXT)],
])('text saved with %s reads like the clean file', async (_, content) => {
  expect(await readTextFile(fileWith('a.txt', content), 1000)).toBe(TEXT);
});

test('line ends and characters that straddle the chunks of a long file survive', async () => {
  const text = 'é€\r\n'.repeat(300_000);
  expect((await readTextFile(fileWith('a.txt', text), 1e7)) === text.replaceAll('\r', '')).toBe(true);
});

test('an accent on the last line of a long Windows-1252 file decides its encoding', async () => {
  const path = fileWith('a.txt', Buffer.from(`${'a\n'.repeat(300_000)}é`, 'latin1'));
  expect((await readTextFile(path, 1e7)).slice(-2)).toBe('\né');
});

test('a missing file, a folder, an oversized file and a binary file are refused by cause', async () => {
  const folder = folderWith({ big: 'x'.repeat(101), packed: gzipSync('x'.repeat(5000)), binary: 'ab\0\0cdefgh' });
  await expectRefusal(readTextFile(join(folder, 'none'), 100), /does not exist/);
  await expectRefusal(readTextFile(folder, 100), /is a folder/);
  await expectRefusal(readTextFile(join(folder, 'big'), 100), /limit of 100 bytes/);
  await expectRefusal(readTextFile(join(folder, 'packed'), 100), /limit of 100 bytes/);
  await expectRefusal(readTextFile(join(folder, 'binary'), 100), /not a text file/);
});

test.each<[string, Buffer, RegExp]>([
  [
    'Windows-1251',
    Buffer.from('name\n\xcf\xf0\xe8\xe2\xe5\xf2\n', 'latin1'),
    /line 2: the encoding is neither UTF-8 nor/,
  ],
  [
    'two encodings',
    Buffer.concat([Buffer.from('café\r\na\r\n'), Buffer.from('thé', 'latin1')]),
    /line 3: .* not UTF-8 here/,
  ],
  ['a workbook', Buffer.from('PK\x03\x04\x14\0'), /is a spreadsheet.*Save it as CSV/],
])('text in %s is refused with the cause', (_, content, message) =>
  expectRefusal(readTextFile(fileWith('a.csv', content), 1000), message),
);

test('a long file without any ASCII is UTF-8 wherever its chunks end', async () => {
  const text = '語😀'.repeat(100_000);
  expect((await readTextFile(fileWith('a.txt', text), 1e7)) === text).toBe(true);
});
