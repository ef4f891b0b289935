/** Defaults for the settings that bound a run's cost. They depend on the samples' size, never on a clock. */
export interface Budget {
  /** Samples in one call of `Predictor.rows`. */
  batch: number;
  /** How many of a larger `data.test` are read. Absent where reading and scoring all of it costs little. */
  drawSamples?: number;
  /** So many of a draw are read first. Their search split holds the probe, and all that a default search meets. */
  firstPart?: number;
  probeSamples: number;
  searchQueries: number;
  /** So many queries without a gain end a search. Absent where queries are cheap, or gains come late. */
  searchPatience?: number;
  finalistSamples: number;
  confirmSamples: number;
  evaluationSamples: number;
  attackSamples: number;
}
