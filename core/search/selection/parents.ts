import type { SearchConfig } from '../../config/schema.js';
import { ranked } from '../../util/arrays.js';
import type { Random } from '../../util/random.js';
import { type Candidate, selectionScore } from '../candidate.js';

const ELITE_SHARE = 0.7;

/** The best of `size` draws with replacement. `bestFirst` is sorted by fitness. */
export function tournament<T>(bestFirst: T[], size: number, random: Random): T {
  let best = bestFirst.length - 1;
  for (let i = 0; i < size; i++) best = Math.min(best, random.int(bestFirst.length));
  return bestFirst[best];
}

/** Linear rank selection: the best is drawn `pressure` (1 to 2) times as often as the average. */
export function rankSelection<T>(bestFirst: T[], pressure: number, random: Random): T {
  const n = bestFirst.length;
  let left = random.next();
  for (let i = 0; i < n - 1; i++) {
    left -= (pressure - (2 * (pressure - 1) * i) / (n - 1)) / n;
    if (left < 0) return bestFirst[i];
  }
  return bestFirst[n - 1];
}

/** The parents for one place of a generation. `members` and `mates` are sorted by fitness. */
export class Parents {
  private drawn: Candidate | null = null;

  constructor(
    private readonly members: Candidate[],
    private readonly mates: Candidate[],
    private readonly settings: SearchConfig,
    private readonly random: Random,
  ) {}

  /** Drawn when it is first read, and the same for each emitter that is offered the place. Null without members. */
  get first(): Candidate | null {
    if (this.members.length > 0) this.drawn ??= this.select(this.members);
    return this.drawn;
  }

  drawMate(): Candidate {
    return this.select(this.mates);
  }

  private select(members: Candidate[]): Candidate {
    const { settings, random } = this;
    if (settings.elites > 0 && random.chance(ELITE_SHARE))
      return tournament(ranked(members, selectionScore).slice(0, settings.elites), 2, random);
    if (settings.selection === 'rank') return rankSelection(members, settings.rankPressure, random);
    return tournament(members, settings.tournamentSize, random);
  }
}
