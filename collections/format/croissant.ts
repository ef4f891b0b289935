import { taskOf } from '../../tasks/index.js';
import type { Collection } from './manifest.js';
import type { Cell, WrittenTable } from './samples.js';

export const CROISSANT_FILE = 'croissant.json';

const CROISSANT_TERMS =
  'citeAs column equivalentProperty extract field fileProperty fileObject fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source subField transform';

/** The JSON-LD context that the Croissant 1.0 specification prescribes. */
const CONTEXT = {
  '@language': 'en',
  '@vocab': 'https://schema.org/',
  sc: 'https://schema.org/',
  cr: 'http://mlcommons.org/croissant/',
  rai: 'http://mlcommons.org/croissant/RAI/',
  dct: 'http://purl.org/dc/terms/',
  conformsTo: 'dct:conformsTo',
  data: { '@id': 'cr:data', '@type': '@json' },
  dataType: { '@id': 'cr:dataType', '@type': '@vocab' },
  examples: { '@id': 'cr:examples', '@type': '@json' },
  ...Object.fromEntries(CROISSANT_TERMS.split(' ').map((term) => [term, `cr:${term}`])),
};

const FIELDS = [
  ['challenge', 'sc:Text', 'The id of the recipe in collection.json.'],
  ['source_index', 'sc:Integer', "The clean sample's position in the test data."],
  ['fidelity', 'sc:Float', 'How much of the original the changed sample keeps, 0 to 1.'],
];

const CLASS_FIELDS = [
  ['clean_prediction', 'sc:Integer', "The model's class for the clean sample, or -1 where it gave NaN."],
  ['prediction', 'sc:Integer', "The model's class for the changed sample, or -1 where it gave NaN."],
];

function classFields({ unlabelled }: Collection): string[][] {
  const meaning = unlabelled
    ? "The data has no labels: this is the model's class for the clean sample."
    : 'The true class.';
  return [['label', 'sc:Integer', meaning], ...FIELDS, ...CLASS_FIELDS];
}

function otherFields({ unlabelled }: Collection, truth: Cell): string[][] {
  const type = typeof truth === 'number' ? 'sc:Float' : 'sc:Text';
  return [
    [
      'label',
      type,
      unlabelled ? "The data has no labels: this is the model's answer to the clean sample." : 'The truth.',
    ],
    ...FIELDS,
    ['clean_prediction', type, "The model's answer to the clean sample."],
    ['prediction', type, "The model's answer to the changed sample."],
    ['flips', 'sc:Integer', 'How many flips the change causes in this sample.'],
    ['can_flip', 'sc:Integer', 'What the sample adds to the denominator of the flip rate.'],
  ];
}

/** `truth` is any one cell of the column `label`. */
export function croissantOf(collection: Collection, table: WrittenTable, date: string, truth: Cell): object {
  const { name, mediaType, sha256, fields, fileSet } = table;
  const usual = taskOf(collection).classes ? classFields(collection) : otherFields(collection, truth);
  return {
    '@context': CONTEXT,
    '@type': 'sc:Dataset',
    conformsTo: 'http://mlcommons.org/croissant/1.0',
    name: collection.name.replace(/[^\w.-]+/g, '-'),
    description: `Held-out samples under ${collection.challenges.length} changes that were evolved to break ${collection.model.name}. The terms of the original data apply.`,
    version: '1.0.0',
    datePublished: date.slice(0, 10),
    distribution: [
      { '@type': 'cr:FileObject', '@id': name, name, contentUrl: name, encodingFormat: mediaType, sha256 },
      ...(fileSet ? [{ '@type': 'cr:FileSet', '@id': 'changed', name: 'changed', ...fileSet }] : []),
    ],
    recordSet: [
      {
        '@type': 'cr:RecordSet',
        '@id': 'samples',
        name: 'samples',
        field: [...fields, ...usual].map(([column, dataType, description]) => ({
          '@type': 'cr:Field',
          '@id': `samples/${encodeURIComponent(column)}`,
          name: column,
          description,
          dataType,
          source: { fileObject: { '@id': name }, extract: { column } },
        })),
      },
    ],
  };
}
