import { LIMITS } from '../config/limits.js';
import type { ConfigOptions, RunConfig, SearchConfig } from '../config/schema.js';
import type { Rate } from '../statistics/index.js';
import { clamp } from '../util/arrays.js';
import type { Step } from './operator.js';

/** What an ungated change has to reach. Only a broken hard rule, which gives fidelity 0, falls short of it. */
export const LEAST_FIDELITY = 1e-9;
/** With fewer of its changes valid, a flip rate is "not measured". */
const LEAST_VALID_SHARE = 0.5;

/** Which recipes have to pass the fidelity gate, and how high it is. */
export interface Gate {
  minFidelity: number;
  scope: NonNullable<RunConfig['search']['gate']>;
  /** The operators whose ranges the user has stated, and so vouches for. */
  declared: string[];
}

export const NO_GATE: Gate = { minFidelity: LEAST_FIDELITY, scope: 'none', declared: [] };

/** The keys of `conditions` that name no operator. */
export const CONDITION_SETTINGS = ['extends', 'border'];

/** The preset of a table's incidents, and the key of `conditions` that stands for them all. */
export const INCIDENTS = 'incidents';

/** The preset that conditions are or extend; null where they are the user's own. A stored config without any has `all`. */
export function presetNameOf(conditions: RunConfig['conditions']): string | null {
  if (typeof conditions !== 'object') return (conditions ?? 'all').trim().toLowerCase();
  return conditions.extends === undefined ? null : String(conditions.extends).trim().toLowerCase();
}

/** The operators and families that the user has named as possible. */
function declaredIn(conditions: RunConfig['conditions']): string[] {
  if (typeof conditions !== 'object') return [];
  return Object.keys(conditions).filter((key) => !CONDITION_SETTINGS.includes(key) && conditions[key] !== false);
}

/** Fills in the conditions, and the settings of the search that follow from them unless the user has `given` them. */
export function withConditionDefaults(
  config: RunConfig,
  given: Partial<SearchConfig>,
  options: ConfigOptions,
): RunConfig {
  const usual = options.defaults?.conditions?.(config);
  let { conditions = usual ?? 'all' } = config;
  // A border alone changes the default conditions.
  if (typeof conditions === 'object' && 'border' in conditions && Object.keys(conditions).length === 1)
    conditions = { extends: usual ?? 'all', ...conditions };
  const [preset, declared] = [presetNameOf(conditions), declaredIn(conditions)];
  const isUngated = preset === null || (preset === INCIDENTS && declared.length === 0);
  const vouched = isUngated
    ? 'none'
    : usual && options.defaults?.vouchesForSingles && preset !== 'all'
      ? 'combinations'
      : 'undeclared';
  const gate = given.gate ?? (given.minFidelity === undefined ? vouched : 'every');
  // All that the user has declared can happen at once.
  const together = clamp(declared.length, config.search.maxLength, LIMITS.recipeSteps);
  // Several incidents in every row would leave nothing to classify.
  const maxLength = given.maxLength ?? (preset === INCIDENTS ? 1 : together);
  const fitted = Object.entries(options.defaults?.searchFor?.(config) ?? {}).filter(
    ([key]) => !Object.hasOwn(given, key),
  );
  return { ...config, conditions, search: { ...config.search, ...Object.fromEntries(fitted), gate, maxLength } };
}

/** A stored config without a scope gates every recipe. */
export function gateOf({ search, conditions }: Pick<RunConfig, 'search' | 'conditions'>): Gate {
  return { minFidelity: search.minFidelity, scope: search.gate ?? 'every', declared: declaredIn(conditions) };
}

export function isGated(steps: Pick<Step, 'operator'>[], { scope, declared }: Omit<Gate, 'minFidelity'>): boolean {
  if (scope === 'every' || scope === 'none') return scope === 'every';
  if (scope === 'combinations' && steps.length === 1) return false;
  return !steps.every(({ operator }) => declared.includes(operator));
}

/** The fidelity that a sample changed by these steps needs to be valid. */
export function minFidelityOf(steps: Pick<Step, 'operator'>[], gate: Gate): number {
  return isGated(steps, gate) ? gate.minFidelity : LEAST_FIDELITY;
}

/** Whether enough changes were valid for a flip rate to count as a measurement, and not only as a lower bound. */
export function isMeasured(valid: Pick<Rate, 'value'> | null): boolean {
  return valid !== null && valid.value >= LEAST_VALID_SHARE;
}
