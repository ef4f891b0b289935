/** XML 1.0 cannot hold most control characters or half a surrogate pair, even as references. */
export function escapedXml(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, ' ').replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
