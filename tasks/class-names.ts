// Finding a class by its name, however it is spelt.

const WORDNET_ID = /^(n\d{8})(?:[\s_:,-]+|$)/i;

export const isInteger = (label: string): boolean => /^[-+]?\d+$/.test(label.trim());
export const withoutId = (name: string): string => name.trim().replace(WORDNET_ID, '') || name.trim();

export function fold(name: string): string {
  const folded = name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_]+/g, ' ')
    .trim();
  return isInteger(folded) ? folded.replace(/^\+?(-?)0*(?=\d)/, '$1') : folded;
}

/** The spellings of a name, from the most to the least exact. */
function spellings(name: string): string[][] {
  const id = WORDNET_ID.exec(name.trim())?.[1];
  const text = withoutId(name);
  return [[name], [fold(name)], id ? [fold(id)] : [], [fold(text)], text.split(',').map(fold).filter(Boolean)];
}

/** Looks names up in a list. Gives every position that matches at the most exact level at which any does. */
export function finder(names: readonly string[]): (name: string) => number[] {
  const levels: Map<string, Set<number>>[] = [];
  for (const [position, name] of names.entries()) {
    for (const [level, keys] of spellings(name).entries()) {
      levels[level] ??= new Map();
      for (const key of keys) levels[level].set(key, (levels[level].get(key) ?? new Set()).add(position));
    }
  }
  return (name) => {
    for (const [level, keys] of spellings(name).entries()) {
      const found = new Set(keys.flatMap((key) => [...(levels[level]?.get(key) ?? [])]));
      if (found.size > 0) return [...found];
    }
    return [];
  };
}

/** `LABEL_0`, `LABEL_1`, ... is what Hugging Face writes when nobody named the classes. */
export function informative(names: string[] | undefined): string[] | undefined {
  return names?.some((name) => !/^label[_ ]?\d+$/i.test(name.trim())) ? names : undefined;
}

/** A class's name in place of its number, where it has one, so that it holds for a model with another order. */
export function nameOrNumber<T>(label: T, classNames: string[]): T | string {
  const name = typeof label === 'number' ? informative(classNames)?.[label] : undefined;
  return name === undefined || isInteger(name) ? label : name;
}

export function mapByName<T>(
  classMap: Record<string, T> | undefined,
  classNames: string[],
): Record<string, T | string> | undefined {
  return (
    classMap &&
    Object.fromEntries(Object.entries(classMap).map(([name, label]) => [name, nameOrNumber(label, classNames)]))
  );
}
