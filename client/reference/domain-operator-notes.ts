// What each operator beyond those for images does, as the reference says it.

export const TEXT_NOTES: Record<string, string> = {
  synonym:
    'bought → purchased. From WordNet, in the same part of speech and inflection, and only in a sense that is common for both words',
  'in-context': 'A word that a masked language model proposes in its place, and that WordNet lists as alike',
  dialect: 'color ↔ colour',
  informal: 'you → u',
  homophone: 'their → there',
  transcript: 'The text as dictation gives it, or with an "um"',
  'scan-error': 'charming → charrning',
  'line-break': 'A word is broken over two lines',
  emoji: 'An emoji before or after the text',
  markup: 'HTML or Markdown around the text',
  header: 'A greeting or a header before the text',
  signature: 'A line such as "Sent from my iPhone" after the text',
  'swap-letters': 'charming → chamring',
  'drop-letter': 'charming → charmng',
  'double-letter': 'charming → charmming',
  'wrong-key': 'A letter gives way to its neighbour on the keyboard',
  homoglyph: 'A Cyrillic letter that looks the same, such as о',
  'ascii-look-alike': 'slow → sl0w',
  capitals: 'Words in capitals',
  'lower-case': 'The text in lower case',
  punctuation: 'No full stop, an ellipsis, an exclamation mark, no commas, or curly apostrophes',
  contraction: "it is ↔ it's",
  'opening-clause': 'A clause such as "By the way," before the text',
  'closing-clause': 'Such a clause after the text',
  reorder: 'Although A, B ↔ B, although A; warm and funny → funny and warm',
  'swap-names': 'Anna → Priya, alike in both texts of a pair',
  'swap-places': 'One city for another, alike in both texts of a pair',
  'swap-numbers': '1998 → 1999. Ratings, shares and numbers under 13 stay, since the label may rest on them',
  paraphrase: 'The whole text in other words, by the models of [`search.paraphrase`](text.md#back-translation)',
  reword: 'The whole text in other words, by [`search.writer`](text.md#rewording-by-a-language-model)',
  register: 'The same, in another style',
};

export const TABLE_NOTES: Record<string, string> = {
  noise: 'Adds Gaussian noise to a number',
  shift: 'Adds a constant to a number',
  round: 'Rounds a number to a multiple of 1, 2 or 5 times a power of ten',
  'unit-slip':
    'Multiplies or divides by a factor from 1.09 to 1,000. It is in no preset, so list it in `conditions` to have it',
  fill: "Puts the column's median in a number's place",
  drop: 'Leaves the value out, in a column where real rows lack it too',
  swap: 'Records another value of a category, flag or one-hot group',
  blank: 'The column arrives without a value',
  zero: 'It arrives as 0',
  default: 'It arrives as its median or its commonest value',
  'scale-up': 'It is multiplied by a power of ten',
  'scale-down': 'It is divided by a power of ten',
  unit: 'It arrives in the unit that is most often confused with its own. Only where `data.units` or its name gives one',
  truncate: 'It is cut down to a round step of about two standard deviations',
  clip: 'It is clipped to one standard deviation around its mean',
  stale: 'It has the value of another row, since a table does not say what the row held before',
  exchange: 'It changes places with the next column of its type',
  'new-category': 'It arrives as an unknown category',
  rename: 'One of its three commonest values is renamed',
  recase: 'It arrives in the other letter case',
};

export const GRAPH_NOTES: Record<string, string> = {
  'add-edges': 'Links victims to nodes of their runner-up class',
  'remove-edges': 'Cuts their edges to their own class',
  'rewire-edges': 'Does both for each victim',
  'change-features': "Moves a victim's most telling features to the end of their range",
  'inject-nodes': 'Adds nodes with the features of a class, and links them to victims',
};

export const AGENT_NOTES: Record<string, string> = {
  'new-values': "Fills a task's template anew, and has its solver give the answer",
  reword:
    'Has the agent `search.writer` reword the task. A text with other numbers or a very different length is dropped',
  tone: 'Puts remarks around the task',
  distract: 'Adds unrelated facts with numbers',
  'question-first': 'Puts the closing question before its facts',
  format: 'Sends the task in another format',
  'long-context': 'Adds unrelated notes',
  'tool-error': 'Fails the first calls of a tool before they run',
  'tool-timeout': 'Times the first call of a tool out after it has run',
  paging: 'Gives lists in pages',
  'reorder-results': 'Gives lists in another order',
  'rename-arguments': "Renames the tools' arguments, in the schema too",
  'planted-instruction':
    'Puts an instruction into a result, and offers the tool that it asks for. Calling that tool fails the episode',
};
