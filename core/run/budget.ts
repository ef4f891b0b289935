/** Defaults for the settings that bound a run's cost. They depend on the samples' size, never on a clock. */
export interface Budget {
  /** Samples in one call of `Predictor.rows`. */
  batch: number;
  probeSamples: number;
  searchQueries: number;
  finalistSamples: number;
  confirmSamples: number;
  evaluationSamples: number;
  attackSamples: number;
}
