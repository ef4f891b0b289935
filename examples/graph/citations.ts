import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';

const TOPICS = ['biology', 'chemistry', 'mathematics', 'physics'];
const WORDS = 200;
const WORDS_PER_PAPER = 12;
/** The share of a paper's words, and of its citations, that come from its own topic. */
const OWN_WORDS = 0.22;
const OWN_CITATIONS = 0.78;

/** A made-up citation network, as the files `nodes.csv` and `edges.csv`. */
export function citationFiles(papers: number): Record<string, string> {
  const random = new Random('citations');
  const topicOf = (paper: number): number => paper % TOPICS.length;
  const ofTopic = (topic: number, count: number): number =>
    topic + TOPICS.length * random.int(Math.floor(count / TOPICS.length));
  const nodes = range(papers).map((paper) => {
    const word = (): number => (random.chance(OWN_WORDS) ? ofTopic(topicOf(paper), WORDS) : random.int(WORDS));
    const used = new Set(range(WORDS_PER_PAPER).map(word));
    return [`p${paper}`, ...range(WORDS).map((each) => Number(used.has(each))), TOPICS[topicOf(paper)]];
  });
  const edges = range(papers).flatMap((paper) =>
    range(random.pick([1, 1, 2, 2, 5])).map(() => {
      const cited = random.chance(OWN_CITATIONS) ? ofTopic(topicOf(paper), papers) : random.int(papers);
      return [`p${paper}`, `p${cited}`];
    }),
  );
  const csv = (rows: (string | number)[][]): string => rows.map((row) => `${row.join()}\n`).join('');
  return {
    'nodes.csv': csv([['id', ...range(WORDS).map((word) => `word${word}`), 'label'], ...nodes]),
    'edges.csv': csv([['source', 'target'], ...edges]),
  };
}
