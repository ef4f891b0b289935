export const METHODS = ['irt', 'rasch', 'plackett-luce', 'mean', 'elo', 'borda'] as const;

export type Method = (typeof METHODS)[number];

/** What a method's score is, and how many decimals say something. */
export const SCORES: Record<Method, { meaning: string; decimals: number }> = {
  irt: { meaning: 'the expected mean over all samples', decimals: 3 },
  rasch: { meaning: 'the expected mean over all samples', decimals: 3 },
  'plackett-luce': { meaning: 'the log-strength, 0 on average', decimals: 2 },
  mean: { meaning: "the mean over the model's own samples", decimals: 3 },
  elo: { meaning: 'the rating, 1000 on average', decimals: 0 },
  borda: { meaning: 'the share of the other models that it beats on a sample', decimals: 3 },
};
