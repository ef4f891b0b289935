import { sha256 } from '../core/util/hash.js';

/** A kind of file that a command writes, and may write again. */
export interface OutputKind {
  name: string;
  isOwn(text: string): boolean;
}

const CHECKSUM_LINE = /\nMade by aeb, checksum \w+\.\n$/;

/** People edit Markdown and paste it into their own files. The checksum tells those from what aeb wrote. */
export function withChecksum(markdown: string): string {
  return `${markdown}\nMade by aeb, checksum ${sha256(markdown).slice(0, 8)}.\n`;
}

export const SUMMARY: OutputKind = {
  name: 'a summary',
  isOwn(text) {
    // Git may have changed the line ends.
    const written = text.replaceAll('\r\n', '\n');
    return withChecksum(written.replace(CHECKSUM_LINE, '')) === written;
  },
};

export const PAGE: OutputKind = {
  name: 'a page',
  isOwn: (text) => text.startsWith('<!doctype html>') && text.includes('<footer class="small">Made by aeb'),
};

export const JUNIT: OutputKind = {
  name: 'a JUnit report',
  isOwn: (text) => /^<\?xml [^>]*>\s*<testsuites name="aeb replay/.test(text),
};

/** What a sheet of pictures has as its EXIF software. */
export const SHEET_SOFTWARE = 'Made by aeb';

export const SHEET: OutputKind = {
  name: 'a sheet',
  isOwn: (text) => text.startsWith('PNG', 1) && text.includes(SHEET_SOFTWARE),
};

export const SUBSET: OutputKind = {
  name: 'a subset',
  isOwn: (text) =>
    text.startsWith('{') && ['items', 'predictor', 'heldOut'].every((key) => text.includes(`\n  "${key}": `)),
};
