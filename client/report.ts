import type { CommonResult } from '../core/result/common.js';
import { UserError } from '../core/util/errors.js';
import { checkReplaceable, outputPath, writeOwn } from '../system/output-files.js';
import { PAGE, SUMMARY, withChecksum } from '../system/output-kinds.js';
import type { RunHandle } from './run-handle.js';

export interface ReportOptions {
  /** An .html file, or a folder for one that is named after the run. Default: the current folder. */
  out?: string;
}

export interface WrittenReport {
  runId: string;
  /** The absolute paths of the two files. */
  html: string;
  markdown: string;
}

const HTML_ENDING = /\.html?$/i;

/** Writes a run's findings so far as one self-contained HTML file, and a Markdown summary beside it. */
export async function writeReport(
  run: RunHandle<CommonResult>,
  { out = '.' }: ReportOptions = {},
): Promise<WrittenReport> {
  // A scheduled night's id has colons, which Windows and CI artifact stores refuse in a name.
  const html = await outputPath(out, `${run.id.replaceAll(':', '-')}.html`);
  if (!HTML_ENDING.test(html))
    throw new UserError(`"${out}" is neither an .html file nor a folder. Pass one of those as --out.`);
  const markdown = html.replace(HTML_ENDING, '.md');
  await checkReplaceable(html, PAGE);
  await checkReplaceable(markdown, SUMMARY);
  const findings = await run.findings();
  await writeOwn(html, await findings.page(), PAGE);
  await writeOwn(markdown, withChecksum(findings.markdown()), SUMMARY);
  return { runId: run.id, html, markdown };
}
