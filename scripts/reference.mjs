// Writes the JSON Schemas and the generated pages of docs/reference/, from the code that they describe.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonSchemas } from '../dist/client/json-schemas.js';
import { referencePages } from '../dist/client/reference/index.js';
import { root } from './checkout.mjs';

for (const [name, schema] of Object.entries(jsonSchemas()))
  writeFileSync(join(root, 'schemas', name), JSON.stringify(schema));
for (const [name, page] of Object.entries(referencePages())) writeFileSync(join(root, 'docs', 'reference', name), page);
