interface JudgedDocument {
  id: string;
  /** Above 0 for a relevant document. */
  grade: number;
  /** Whether recipes change it. */
  attacked: boolean;
}

/** What a ranker's sample says of its documents' relevance. */
export interface JudgedList {
  candidates: JudgedDocument[];
  /** The highest grades that the query has, among its candidates or not, best first. */
  idealGrades: number[];
}

export function isRelevant({ grade }: { grade: number }): boolean {
  return grade > 0;
}

/** By code unit, so that no locale has a say. */
export function compareIds(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The places of the documents, best score first. Ties go by id, since a file's own order may give the answer away. */
export function orderOf(documents: readonly { id: string }[], scores: ArrayLike<number>): number[] {
  return documents
    .map((_, place) => place)
    .sort((a, b) => scores[b] - scores[a] || compareIds(documents[a].id, documents[b].id));
}

/** Each document's rank, from 1. */
export function ranksOf(documents: readonly { id: string }[], scores: ArrayLike<number>): number[] {
  const ranks = documents.map(() => 0);
  for (const [rank, place] of orderOf(documents, scores).entries()) ranks[place] = rank + 1;
  return ranks;
}
