import { UserError } from '../../core/util/errors.js';
import { domainNamed } from '../../domains/index.js';
import { checkReplaceable, outputPath, writeOwn } from '../../system/output-files.js';
import { PAGE, SHEET } from '../../system/output-kinds.js';
import type { Drawing } from './drawing.js';

export const isSheet = (path: string): boolean => /\.png$/i.test(path);

export function hasPictures(domain: string): boolean {
  const { format } = domainNamed(domain).show;
  return format.kind === 'files' && format.mediaType.startsWith('image/');
}

/** Settles where a drawing goes, before the work. In a folder it is called `usualName`. */
export async function drawingPath(out: string, usualName: string, domain: string): Promise<string> {
  const path = await outputPath(out, usualName);
  if (isSheet(path) ? !hasPictures(domain) : !/\.html?$/i.test(path)) {
    const endings = hasPictures(domain) ? '.png or .html' : '.html';
    throw new UserError(
      `Cannot draw these samples to "${out}". Pass a folder, or a file that ends in ${endings}, as --out.`,
    );
  }
  await checkReplaceable(path, isSheet(path) ? SHEET : PAGE);
  return path;
}

export async function draw(path: string, drawing: Drawing): Promise<void> {
  if (isSheet(path)) return writeOwn(path, await (await import('./sheet.js')).sheetOf(drawing), SHEET);
  return writeOwn(path, await (await import('./page.js')).pageOf(drawing), PAGE);
}
