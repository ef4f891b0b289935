import type { Shown } from '../../core/samples/shown.js';
import { groupBy } from '../../core/util/arrays.js';
import { loadSharp } from '../../domains/image/read/sharp.js';
import { html, page, policyFor } from '../../report/html.js';
import { shownSample } from '../../report/page/parts.js';
import { STYLE } from '../../report/page/style.js';
import type { Drawing, Strip } from './drawing.js';

const PAGE_STYLE = `${STYLE}
.strips { display: flex; flex-wrap: wrap; gap: 14px 24px; margin: 8px 0 28px; }
.strip { display: flex; gap: 4px; max-width: 100%; }
.strip figure { margin: 0; flex: 0 1 160px; min-width: 0; font-size: 13px; line-height: 1.3; overflow-wrap: anywhere; }
.strip img { width: 160px; max-width: 100%; display: block; border-radius: 4px; }
.strip img[src^="data:image/png"] { image-rendering: pixelated; }
.strip:has(.fields) { width: 100%; flex-wrap: wrap; }
.strip figure:has(.fields) { flex: 1 1 150px; }
.strip .fields { background: var(--card); border: 1px solid var(--line); margin-bottom: 2px; }
.strip figure + figure .fields mark { background: color-mix(in srgb, var(--flip) 24%, transparent); }
`;
/** A page has hundreds of pictures, so one that takes more as a PNG is saved as a fine JPEG. */
const LARGEST_PNG_BYTES = 20_000;

async function compact(shown: Shown): Promise<Shown> {
  const bytes = 'picture' in shown && Buffer.from(shown.picture.base64, 'base64');
  if (!bytes || bytes.length <= LARGEST_PNG_BYTES) return shown;
  const jpeg = await loadSharp()(bytes).jpeg({ quality: 92, chromaSubsampling: '4:4:4' }).toBuffer();
  return { picture: { mediaType: 'image/jpeg', base64: jpeg.toString('base64') } };
}

async function stripOf({ cells }: Strip): Promise<ReturnType<typeof html>> {
  const figures = cells.map(
    async ({ shown, caption, isFlip }) =>
      html`<figure>${shownSample(await compact(shown), caption)}<figcaption class="${isFlip && 'flip'}">${caption}</figcaption></figure>`,
  );
  return html`<div class="strip">${await Promise.all(figures)}</div>`;
}

/** One file that needs no network and no script. */
export async function pageOf({ title, lines, strips }: Drawing): Promise<string> {
  const sections = [...groupBy(strips, ({ heading }) => heading)].map(
    async ([heading, own]) =>
      html`<section>${heading && html`<h3>${heading}</h3>`}<div class="strips">${await Promise.all(own.map(stripOf))}</div></section>`,
  );
  const head = html`<meta http-equiv="Content-Security-Policy" content="${policyFor(PAGE_STYLE)}">`;
  return page(
    { title, style: PAGE_STYLE, head },
    html`<header><h1>${title}</h1><div class="card">${lines.map((line) => html`<p>${line}</p>`)}</div></header>
<main><br>${await Promise.all(sections)}</main><footer class="small">Made by aeb.</footer>`,
  );
}
