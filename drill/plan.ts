import { range } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';

export const PHASES = ['prepare', 'search', 'confirm', 'train', 'controls', 'evaluate'] as const;
export type Phase = (typeof PHASES)[number];

export interface Stage {
  phase: Phase;
  round: number;
}

/** What a home needs for a fault: nothing, file systems of its own, an S3 server, or that and a network to cut. */
export type Setup = 'plain' | 'disks' | 's3' | 'links';

interface KindPlan {
  /** How many there are in a drill of the default size. */
  count: number;
  phases?: readonly Phase[];
  setup?: Setup;
}

/** Early enough that the run still has to write. */
const EARLY = ['prepare', 'search', 'train'] as const;

export const KINDS = {
  pause: { count: 6 },
  cancel: { count: 6 },
  'kill-worker': { count: 5 },
  'kill-compute': { count: 4 },
  'kill-trainer': { count: 4, phases: ['train', 'controls'] },
  'kill-temporal': { count: 4 },
  'kill-postgres': { count: 4 },
  'kill-everything': { count: 2 },
  freeze: { count: 3, phases: ['search', 'train', 'controls'] },
  'freeze-compute': { count: 2, phases: ['search', 'train'] },
  'freeze-trainer': { count: 1, phases: ['train', 'controls'] },
  'endless-operator': { count: 1, phases: ['search'] },
  truncate: { count: 8 },
  'full-store': { count: 2, phases: EARLY, setup: 'disks' },
  'full-postgres': { count: 2, phases: EARLY, setup: 'disks' },
  'full-temporal': { count: 2, phases: EARLY, setup: 'disks' },
  'full-home': { count: 1, phases: EARLY, setup: 'disks' },
  's3-away': { count: 1, phases: EARLY, setup: 's3' },
  'cut-temporal': { count: 1, phases: EARLY, setup: 'links' },
  'cut-postgres': { count: 1, phases: EARLY, setup: 'links' },
  'cut-s3': { count: 1, phases: EARLY, setup: 'links' },
} satisfies Record<string, KindPlan>;

export type Kind = keyof typeof KINDS;
export const ALL_KINDS = Object.keys(KINDS) as Kind[];

export interface Fault {
  kind: Kind;
  /** A place in `stagesOf`. */
  stage: number;
  /** How much of the stage's work is done first, 0 to 1. */
  share: number;
  /** For whatever else the fault draws. */
  seed: number;
}

export function setupFor(kind: Kind): Setup {
  return (KINDS[kind] as KindPlan).setup ?? 'plain';
}

/** The last search follows the last training. */
export function stagesOf(rounds: number): Stage[] {
  const own = (round: number): Phase[] => (round > rounds ? ['search', 'confirm'] : ['search', 'confirm', 'train']);
  return [
    { phase: 'prepare', round: 0 },
    ...range(rounds + 1, 1).flatMap((round) => own(round).map((phase) => ({ phase, round }))),
    { phase: 'controls', round: 0 },
    { phase: 'evaluate', round: 0 },
  ];
}

/** Each kind comes once before any comes twice, and meets each of its phases before it meets one again. */
export function planFaults(kinds: Kind[], count: number, stages: Stage[], seed: number): Fault[] {
  const deck = range(Math.max(0, ...kinds.map((kind) => KINDS[kind].count))).flatMap((turn) =>
    kinds.filter((kind) => turn < KINDS[kind].count),
  );
  const dealt = range(deck.length > 0 ? count : 0).map((place) => deck[place % deck.length]);
  return dealt.map((kind, place) => {
    const phases = new Random('phases', seed, kind).shuffled((KINDS[kind] as KindPlan).phases ?? PHASES);
    const phase = phases[dealt.slice(0, place).filter((each) => each === kind).length % phases.length];
    const random = new Random('fault', seed, place);
    const stage = random.pick(range(stages.length).filter((each) => stages[each].phase === phase));
    return { kind, stage, share: random.next(), seed: random.uint32() };
  });
}

export function inOrder(faults: Fault[]): Fault[] {
  return faults.toSorted((a, b) => a.stage - b.stage || a.share - b.share);
}

/** Deals the items in turn. */
export function dealOut<T>(items: T[], hands: number): T[][] {
  return range(hands).map((hand) => items.filter((_, place) => place % hands === hand));
}
