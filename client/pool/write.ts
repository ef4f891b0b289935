import { writeFile } from 'node:fs/promises';
import { writeWhole } from '../../compute/files.js';
import { UserError } from '../../core/errors.js';
import { errorCode } from '../../domains/files/bytes.js';

export function writeOut(path: string, text: string): Promise<void> {
  return writeWhole(path, (part) => writeFile(part, text)).catch((error: unknown) => {
    throw new UserError(`Cannot write ${path} (${errorCode(error)}). Pass another --out.`);
  });
}
