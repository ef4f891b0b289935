const MAX_ITEM_LENGTH = 60;

/** Quotes a value from a user's file, short and free of control characters. */
export function quote(value: string): string {
  return JSON.stringify(value.length > MAX_ITEM_LENGTH ? `${value.slice(0, MAX_ITEM_LENGTH)}…` : value);
}

/** Lists the first few values, so that a message stays short however many there are. */
export function quoteSome(values: readonly string[], shown = 8): string {
  const rest = values.length > shown ? ` and ${values.length - shown} more` : '';
  return values.slice(0, shown).map(quote).join(', ') + rest;
}
