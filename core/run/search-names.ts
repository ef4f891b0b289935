/** A run's searches. Users see these names, and the stored results are keyed by them. */
export const searchNames = {
  round: (round: number): string => `round-${round}`,
  control: 'control',
  fresh: (model: number): string => `fresh-${model}`,
};

export const isRoundSearch = (search: string): boolean => search.startsWith('round-');
export const isFreshSearch = (search: string): boolean => search.startsWith('fresh-');
