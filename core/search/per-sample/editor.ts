/** One small change at one place of one sample, such as another word. It is plain data, and is stored with a flip. */
export interface Edit {
  site: number;
  operator: string;
  value: string;
}

export interface EditSite<Sample> {
  /** The sample with this site knocked out. Its score says how much the site matters; it never counts as a flip. */
  probe?: Sample;
  /** Without a probe, whether it is as likely to matter as the weightier sites that have one. */
  isLikely?: boolean;
  /** The likeliest first. */
  edits: Edit[];
}

/** A domain's own edits of a single sample, for `search.mode: per-sample`. Without one, that mode varies recipes. */
export interface Editor<Sample> {
  /** The places that may be edited. It may leave out the edits of an operator that is not allowed. */
  sites(sample: Sample, seed: number, allows?: (operator: string) => boolean): Promise<EditSite<Sample>[]>;
  /** Each candidate is at most one edit a site, made to the original. One that breaks a rule has fidelity 0. */
  apply(sample: Sample, candidates: Edit[][]): Promise<{ sample: Sample; fidelity: number }[]>;
  describe(sample: Sample, edits: Edit[]): string;
}
