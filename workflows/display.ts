import { defineSearchAttributeKey, type SearchAttributeUpdatePair } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import type { RunPlan } from '../activities/prepare.js';
import { percent } from '../core/util/format.js';

/** Where a run is, for someone who opens it in Temporal's UI. */
export interface Standing {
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

/** Keeps the workflow's current details and search attributes up to date. */
export class Display {
  private standing: Standing = { phase: 'prepare' };
  private plan?: RunPlan;
  private upserted = '';

  constructor(private readonly schedule?: string) {}

  /** An attribute that the namespace does not know would stall the workflow, so none is set until the plan says so. */
  use(plan: RunPlan): void {
    this.plan = plan;
  }

  /** The round and the flip rate stay as they were unless they are given. */
  show(next: Standing): void {
    this.standing = { ...this.standing, generation: undefined, ...next };
    const { phase, round, generation, bestFlipRate } = this.standing;
    const lines = [
      ['Phase', phase],
      ['Round', this.plan?.harden && round],
      ['Generation', generation],
      ['Best flip rate on the search split', bestFlipRate !== undefined && percent(bestFlipRate)],
    ];
    setCurrentDetails(lines.flatMap(([name, value]) => (value ? [`- **${name}:** ${value}`] : [])).join('\n'));
    if (!this.plan?.searchAttributes) return;
    const attributes: SearchAttributeUpdatePair[] = [
      { key: MODEL, value: this.plan.model },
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
