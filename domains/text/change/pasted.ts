// What comes along when a text is copied from a mail, a page or an app. It says nothing about the text's subject.
import type { Rewriter, Variant } from './rewriters.js';

/** More kinds at once would bury the text. */
export const MOST_PASTED = 2;

const inOneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();
const after = (added: string): Variant => ({
  description: `paste "${inOneLine(added)}" after it`,
  rewrite: (text) => text.trimEnd() + added,
});
const before = (added: string): Variant => ({
  description: `paste "${inOneLine(added)}" before it`,
  rewrite: (text) => added + text,
});
const around = (description: string, open: string, close: string): Variant => ({
  description,
  rewrite: (text) => open + text.trim() + close,
});

/** In the order in which they are applied, so from the inside out. */
export const PASTED: Rewriter[] = [
  {
    name: 'emoji',
    family: 'pasted',
    variants: [after(' 👀'), after(' 💬'), before('📌 '), before('👉 ')],
  },
  {
    name: 'markup',
    family: 'pasted',
    variants: [
      around('leave it in an HTML paragraph', '<p>', '</p>'),
      around('leave it in an HTML element with a class', '<div class="text-body">', '</div>'),
      around('leave it in a Markdown quote', '> ', ''),
      around('leave it in Markdown bold', '**', '**'),
      around('leave it in a JSON object', '{"id": null, "text": "', '"}'),
      after('<br /><br />'),
      after('&nbsp;&nbsp;'),
    ],
  },
  {
    name: 'header',
    family: 'pasted',
    variants: [
      before('Hi all,\n\n'),
      before('Dear Sir or Madam,\n\n'),
      before('Good morning,\n\n'),
      before('Subject: (no subject)\n\n'),
      before('---------- Forwarded message ----------\n'),
      before('[EXTERNAL] '),
      before('Posted by anonymous: '),
      before('Verified purchase\n'),
    ],
  },
  {
    name: 'signature',
    family: 'pasted',
    variants: [
      after('\n\nSent from my iPhone'),
      after('\n\nKind regards,\nSam'),
      after('\n\nBest wishes,\nPriya'),
      after('\n\nThank you for reading.'),
      after('\n\nPlease do not reply to this message.'),
      after('\n\nIf you received this message in error, delete it.'),
      after('\n\nUnsubscribe | Privacy policy'),
      after('\n\nHelpful | Report abuse'),
      after('\n\nAll rights reserved.'),
      after(' Read more: https://example.com/p/4821'),
    ],
  },
];
