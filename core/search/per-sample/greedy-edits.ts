import { chunks, range, ranked } from '../../util/arrays.js';
import type { Edit, Editor, EditSite } from './editor.js';
import type { Oracle, Querying } from './oracle.js';

/** Of one site, in one pass. */
const EDITS_PER_VISIT = 12;
/** A long text has more sites than are worth a query each. */
const PROBING_SHARE = 1 / 3;
const SITES_BEFORE_LIKELY = 4;

interface Line {
  edits: Edit[];
  margin: number;
}

/** The sites whose loss hurts the true class most come first, and unlikely ones that were not probed last. */
async function* byImportance<Sample>(
  oracle: Oracle<Sample>,
  sites: EditSite<Sample>[],
): Querying<Sample, EditSite<Sample>[]> {
  const probeable = sites.filter(({ probe }) => probe !== undefined);
  const most = Math.min(probeable.length, Math.floor(oracle.left * PROBING_SHARE));
  const probed = range(most).map((i) => probeable[Math.floor((i * probeable.length) / most)]);
  const answers = yield* oracle.ask(probed.map(({ probe }) => probe as Sample));
  const margins = new Map(probed.map((site, i) => [site, answers[i].margin]));
  const likely = [...margins.values()].sort((a, b) => a - b)[Math.min(most, SITES_BEFORE_LIKELY) - 1] ?? 0;
  return ranked(sites, (site) => -(margins.get(site) ?? (site.isLikely ? likely : Number.MAX_VALUE)));
}

/**
 * Edits a sample site by site, keeping each time the edit that lowers the true class most. Where the gate admits no
 * further edit, a new one may take the place of the one that has helped least. Later passes try each site's other edits.
 */
export async function* editGreedily<Sample>(oracle: Oracle<Sample>, editor: Editor<Sample>): Querying<Sample, void> {
  const { sample, seed } = oracle.searched;
  const editable = (await editor.sites(sample, seed)).filter(({ edits }) => edits.length > 0);
  const [clean] = yield* oracle.ask(editable.length > 0 ? [sample] : []);
  if (!clean) return;
  const sites = yield* byImportance(oracle, editable);
  const gains = new Map<Edit, number>();
  let line: Line = { edits: [], margin: clean.margin };

  /** The best of `edits`, each added to `base`; null if none is valid. */
  async function* bestAdded(base: Edit[], edits: Edit[]): Querying<Sample, Line | null> {
    const candidates = edits.map((edit) => [...base, edit]);
    const changed = await editor.apply(sample, candidates);
    const margins = yield* oracle.attempt(changed.map((each, i) => ({ ...each, change: { edits: candidates[i] } })));
    const lines = margins.flatMap((margin, i) => (margin === null ? [] : [{ edits: candidates[i], margin }]));
    return ranked(lines, ({ margin }) => -margin)[0] ?? null;
  }

  const portions = sites.map(({ edits }) => chunks(edits, EDITS_PER_VISIT));
  for (const pass of range(Math.max(...portions.map(({ length }) => length)))) {
    for (const edits of portions.flatMap((each) => each.slice(pass, pass + 1))) {
      if (oracle.left === 0) return;
      const others = line.edits.filter(({ site }) => site !== edits[0].site);
      let best = yield* bestAdded(others, edits);
      if (!best && others.length > 0)
        best = yield* bestAdded(ranked(others, (edit) => gains.get(edit) ?? 0).slice(0, -1), edits);
      if (!best || best.margin >= line.margin) continue;
      const { edits: kept, margin } = best;
      const dropped = line.edits.find((edit) => !kept.includes(edit));
      gains.set(kept[kept.length - 1], line.margin - margin + ((dropped && gains.get(dropped)) ?? 0));
      line = best;
    }
  }
}
