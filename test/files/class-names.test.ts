import { expect, test } from 'vitest';
import { readClassNames } from '../../files/class-names.js';
import { expectRefusal, fileWith } from '../support/scratch-files.js';

test.each([
  ['lines', 'a.txt', '\ufeff cat \r\n\r\ndog, big\r\n\r\n'],
  ['quoted lines', 'a.csv', 'cat\n"dog, big"\n'],
  ['numbered lines', 'a.txt', '# classes\n1: dog, big\n0: cat\n'],
  ['lines below a heading', 'a.csv', 'Class name;;\ncat;;\ndog, big;;\n;;\n'],
  ['a table with the index last', 'a.csv', 'name,id\n"dog, big",1\ncat,0\n'],
  ['a table with more columns', 'a.csv', 'id;kind;label\n0;pet;cat\n1;pet;dog, big\n'],
  ['a JSON list', 'a.json', '["cat", "dog, big"]'],
  ['index to name', 'a.json', '{"1": "dog, big", "0": "cat"}'],
  ['name to index', 'a.json', '{"dog, big": 1, "cat": 0}'],
  ['a Hugging Face config', 'config.json', '{"size": 3, "id2label": {"0": "cat", "1": "dog, big"}}'],
])('class names are read from %s', async (_, name, content) => {
  expect(await readClassNames(fileWith(name, content))).toEqual(['cat', 'dog, big']);
});

test("Keras's index keeps the WordNet id in front of the name", async () => {
  const path = fileWith('a.json', '{"0": ["n01440764", "tench"], "1": ["n01443537", "goldfish"]}');
  expect(await readClassNames(path)).toEqual(['n01440764 tench', 'n01443537 goldfish']);
});

test('marks and words that are also headings stay classes', async () => {
  expect(await readClassNames(fileWith('a.txt', 'a\n,\n;\n# b\nname\n'))).toEqual(['a', ',', ';', '# b', 'name']);
  await expectRefusal(
    readClassNames(fileWith('a.txt', 'name\naddress\n')),
    /"name", which may be a heading or class 0/,
  );
  expect(await readClassNames(fileWith('a.txt', '0 name\n1 address\n'))).toEqual(['name', 'address']);
});

test.each(['1,cat\n2,dog\n', 'id,name\n0,cat\n1,dog\n2,owl\nend\n'])(
  'the table %j is not read as plain names',
  (content) =>
    expectRefusal(readClassNames(fileWith('a.csv', content)), /skips or repeats an index, or ends in another line/),
);

test('numbered folders in a name-to-index map stay names', async () => {
  const path = fileWith('a.json', '{"0": 0, "1": 1, "10": 2, "2": 3}');
  expect(await readClassNames(path)).toEqual(['0', '1', '10', '2']);
});

test.each([
  ['', /no class names/],
  ['{"hidden_size": 768, "name": "vit"}', /no class names.*id2label/],
  ['{"0": "cat", "2": "dog"}', /skips or repeats/],
  ['["cat", null]', /no name for class 1/],
  ['["cat", "dog"', /not valid JSON/],
  ["{0: 'cat'}", /not valid JSON.*double quotes/],
])('the JSON file %j is refused with the cause', (content, message) =>
  expectRefusal(readClassNames(fileWith('a.json', content)), message),
);
