import { createHash } from 'node:crypto';

/** Text that is safe to put in a page as it stands. */
export class Html {
  constructor(readonly text: string) {}
}

export type Content = Html | string | number | false | null | undefined | Content[];

function written(content: Content): string {
  if (content instanceof Html) return content.text;
  if (Array.isArray(content)) return content.map(written).join('');
  if (content === false || content === null || content === undefined) return '';
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template that escapes every value but `Html`, so that users' names cannot become markup. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, i) => part + written(values[i])).join(''));
}

/** A Content Security Policy under which a page may use this one style sheet, its own images and nothing else. */
export function policyFor(style: string): string {
  const hash = createHash('sha256').update(style).digest('base64');
  return `default-src 'none'; base-uri 'none'; img-src data:; style-src 'sha256-${hash}'`;
}

export function page({ title, style, head }: { title: string; style: string; head: Html }, body: Html): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
${head}
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Html(style)}</style>
</head>
<body>${body}</body>
</html>
`.text;
}
