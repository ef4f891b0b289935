/** Users' names stay text: no tag, link, mention, emphasis, formula or new table cell can come of them. */
export function escaped(text: string): string {
  return (
    text
      .replace(/[\s\p{Cc}]+/gu, ' ')
      // GitHub makes links of these whatever is escaped, but not across a word joiner.
      .replace(/(?:(?<!\w)@|#)(?=\w)|:(?=\/\/)|\bwww(?=\.)/gi, '$&\u2060')
      .replace(/[\\`*_[\]|~$#]/g, '\\$&')
      .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
  );
}

export function markdownTable(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.map(escaped).join(' | ')} |`).join('\n');
}
