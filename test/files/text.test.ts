import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { charsetOf } from '../../files/charset.js';
import { readTextFile } from '../../files/text.js';
import { expectRefusal, fileWith, folderWith } from '../support/scratch-files.js';

const TEXT = 'name: café\nprice: 5 €\n';

test.each<[string, string | Buffer, string?]>([
  ['a byte-order mark', `\ufeff${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['CR', TEXT.replaceAll('\n', '\r')],
  ['UTF-16LE', Buffer.from(`\ufeff${TEXT}`, 'utf16le'), 'utf-16le'],
  ['UTF-16BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16(), 'utf-16be'],
  ['UTF-16 without a mark', Buffer.from(TEXT, 'utf16le'), 'utf-16le'],
  ['Windows-1252', Buffer.from(TEXT.replace('€', '\x80'), 'latin1'), 'windows-1252'],
  ['gzip', gzipSync(TEXT)],
])('text saved with %s reads like the clean file', async (_, content, encoding) => {
  expect(await readTextFile(fileWith('a.txt', content), 1000, charsetOf({ encoding }))).toBe(TEXT);
});

test('line ends and characters that straddle the chunks of a long file survive', async () => {
  const text = 'é€\r\n'.repeat(300_000);
  expect((await readTextFile(fileWith('a.txt', text), 1e7)) === text.replaceAll('\r', '')).toBe(true);
});

test('Windows-1250 is refused with its line until it is named, and then keeps its own letters', async () => {
  const path = fileWith('a.txt', Buffer.from(`${'ab\r\n'.repeat(100_000)}\xa3\xf3d\x9f\n`, 'latin1'));
  await expectRefusal(readTextFile(path, 1e7, charsetOf({})), /line 100001: .* not valid UTF-8.*data.encoding/);
  expect((await readTextFile(path, 1e7, charsetOf({ encoding: 'windows-1250' }))).slice(-6)).toBe('\nŁódź\n');
});

test('a missing file, a folder, an oversized file and a binary file are refused by cause', async () => {
  const folder = folderWith({ big: 'x'.repeat(101), packed: gzipSync('x'.repeat(5000)), binary: 'ab\0\0cdefgh' });
  await expectRefusal(readTextFile(join(folder, 'none'), 100), /does not exist/);
  await expectRefusal(readTextFile(folder, 100), /is a folder/);
  await expectRefusal(readTextFile(join(folder, 'big'), 100), /limit of 100 bytes/);
  await expectRefusal(readTextFile(join(folder, 'packed'), 100), /limit of 100 bytes/);
  await expectRefusal(readTextFile(join(folder, 'binary'), 100), /not a text file/);
});

test.each<[string, Buffer, RegExp, string?]>([
  ['two encodings', Buffer.concat([Buffer.from('café\r\na\r'), Buffer.from('thé\n', 'latin1')]), /line 3: /],
  ['a character cut short', Buffer.from('a\né').subarray(0, 3), /line 2: /],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le'), /line 1: .*data.encoding.*utf-16le/],
  ['UTF-16 without a mark', Buffer.from('name', 'utf16le'), /zero bytes.*data.encoding/],
  ['another encoding than the named one', Buffer.from('a\n\x81\n', 'latin1'), /line 2: .*shift_jis\./, 'shift_jis'],
  ['an unknown encoding', Buffer.from('a'), /data.encoding is "ansi", which is no known encoding/, 'ansi'],
  ['a workbook', Buffer.from('PK\x03\x04\x14\0'), /is a spreadsheet.*Save it as CSV/],
])('text in %s is refused with the cause', (_, content, message, encoding) =>
  expectRefusal(readTextFile(fileWith('a.csv', content), 1000, charsetOf({ encoding })), message),
);

test('a file that no setting applies to is not sent to one', () =>
  expectRefusal(readTextFile(fileWith('aeb.yaml', Buffer.from([0xe9, 10])), 1000), /Save it as UTF-8\.$/));

test('a long file without any ASCII is UTF-8 wherever its chunks end', async () => {
  const text = '語😀'.repeat(100_000);
  expect((await readTextFile(fileWith('a.txt', text), 1e7)) === text).toBe(true);
});
