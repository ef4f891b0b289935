import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** While a file of this name lies in the worker's folder, the operator never returns. */
export const ENDLESS_SWITCH = 'endless';

const MODULE = `import { existsSync } from 'node:fs';

export default {
  name: 'dimmer',
  family: 'photometric',
  parameters: [{ name: 'levels', unit: 'levels', min: 0, max: 20, weakest: 0 }],
  describe: ({ levels }) => \`dim by \${levels.toFixed(0)} levels\`,
  prepare: ({ levels }) => (pixels) => {
    if (existsSync('${ENDLESS_SWITCH}')) for (;;);
    for (let i = 0; i < pixels.length; i++) pixels[i] -= levels;
  },
};
`;

/** Writes a module for AEB_OPERATORS, and returns its path. */
export function writeEndlessOperator(folder: string): string {
  const path = join(folder, 'operators.mjs');
  writeFileSync(path, MODULE);
  return path;
}
