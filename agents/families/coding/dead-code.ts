import { type Node, parse } from 'acorn';
import { full } from 'acorn-walk';

/** Bounds the time that a long program can take. */
const MAX_TRIALS = 150;

/** A stretch of the source, and what can stand in its place. */
interface Cut {
  start: number;
  end: number;
  filler: string;
}

/** Statements, and members of lists that work without them; the last first, and a whole before its parts. */
function cutsOf(code: string): Cut[] {
  const cuts: Cut[] = [];
  const cutMembers = (members: Node[]) => {
    if (members.length < 2) return;
    for (const [i, { start, end }] of members.entries()) {
      const next = members[i + 1];
      cuts.push(next ? { start, end: next.start, filler: '' } : { start: members[i - 1].end, end, filler: '' });
    }
  };
  full(parse(code, { ecmaVersion: 'latest', preserveParens: true }), (node) => {
    if (/(Statement|Declaration)$/.test(node.type) && !/^(Empty|Block)/.test(node.type)) {
      cuts.push({ start: node.start, end: node.end, filler: ';' });
    }
    if (node.type === 'VariableDeclaration') cutMembers(node.declarations);
    if (node.type === 'SequenceExpression') cutMembers(node.expressions);
    if (node.type === 'ObjectExpression') cutMembers(node.properties);
    if (node.type === 'ConditionalExpression' || node.type === 'LogicalExpression') {
      const branches = node.type === 'LogicalExpression' ? [node.left, node.right] : [node.consequent, node.alternate];
      for (const { start, end } of branches) {
        cuts.push({ start: node.start, end: node.end, filler: `(${code.slice(start, end)})` });
      }
    }
  });
  return cuts.sort((a, b) => b.end - a.end || a.start - b.start);
}

function parses(code: string): boolean {
  try {
    parse(code, { ecmaVersion: 'latest' });
    return true;
  } catch {
    return false;
  }
}

/** Removes whatever the program still works without, so that padding, even padding that runs, earns no novelty. */
export async function withoutDeadCode(
  code: string,
  works: (code: string) => Promise<boolean>,
): Promise<string | undefined> {
  if (!parses(code)) return undefined;
  let live = code;
  let trials = 0;
  // Code can be dead only once other code is gone, so go round until every cut has failed in a row.
  for (let cuts = cutsOf(live), position = 0, failed = 0; failed < cuts.length; ) {
    if (trials++ === MAX_TRIALS) break;
    const { start, end, filler } = cuts[position % cuts.length];
    const shorter = live.slice(0, start) + filler + live.slice(end);
    if (parses(shorter) && (await works(shorter))) {
      live = shorter;
      position %= cuts.length;
      cuts = cutsOf(live);
      failed = 0;
    } else {
      position++;
      failed++;
    }
  }
  return live;
}
