import { defineSearchAttributeKey, type SearchAttributeUpdatePair } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { percent } from '../../core/util/format.js';

/** Where a run is, for someone who opens it in Temporal's UI. */
export interface ShownProgress {
  phase: string;
  round?: number;
  generation?: number;
  /** On the search split. */
  bestFlipRate?: number;
}

const MODEL = defineSearchAttributeKey('AebModel', 'KEYWORD');
const PHASE = defineSearchAttributeKey('AebPhase', 'KEYWORD');
const SCHEDULE = defineSearchAttributeKey('AebSchedule', 'KEYWORD');
const ROUND = defineSearchAttributeKey('AebRound', 'INT');
const FLIP_RATE = defineSearchAttributeKey('AebFlipRate', 'DOUBLE');

export function showDetails({ phase, round, generation, bestFlipRate }: ShownProgress): void {
  const lines = [
    ['Phase', phase],
    ['Round', round],
    ['Generation', generation],
    ['Best flip rate on the search split', bestFlipRate !== undefined && percent(bestFlipRate)],
  ];
  setCurrentDetails(lines.flatMap(([name, value]) => (value ? [`- **${name}:** ${value}`] : [])).join('\n'));
}

/** Keeps a run's current details and search attributes up to date. */
export class Display {
  /** An attribute that the namespace does not know would stall the workflow, so none is set until there is a model. */
  model = workflowInfo().typedSearchAttributes.get(MODEL);
  private progress?: ShownProgress;
  private upserted = '';

  constructor(private readonly schedule?: string) {}

  /** The round and the flip rate stay as they were unless they are given. */
  show(next: ShownProgress): void {
    this.progress = { ...this.progress, generation: undefined, ...next };
    showDetails(this.progress);
    if (!this.model) return;
    const { phase, round, bestFlipRate } = this.progress;
    const attributes: SearchAttributeUpdatePair[] = [
      { key: MODEL, value: this.model },
      { key: PHASE, value: phase },
      ...(this.schedule ? [{ key: SCHEDULE, value: this.schedule }] : []),
      ...(round ? [{ key: ROUND, value: round }] : []),
      ...(bestFlipRate === undefined ? [] : [{ key: FLIP_RATE, value: Number(bestFlipRate.toFixed(2)) }]),
    ];
    // Each upsert is an event in the history.
    if (JSON.stringify(attributes) !== this.upserted) upsertSearchAttributes(attributes);
    this.upserted = JSON.stringify(attributes);
  }
}
