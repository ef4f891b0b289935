import type { Feeds, ModelSignature } from '../../core/samples/target.js';
import { describeTensor } from '../../core/samples/tensors.js';
import { UserError } from '../../core/util/errors.js';
import type { Tokens } from './tokenizer.js';

export const INPUT_ROLES = ['ids', 'mask', 'types', 'positions'] as const;

/** How a transformer takes its tokens. Plain data. */
export interface TokenLayout {
  inputs: { name: string; role: (typeof INPUT_ROLES)[number] }[];
  /** The one sequence length that the model runs on, if it has one. */
  length: number | null;
}

function roleOf(name: string): TokenLayout['inputs'][number]['role'] {
  if (/mask/i.test(name)) return 'mask';
  if (/type|segment/i.test(name)) return 'types';
  return /position/i.test(name) ? 'positions' : 'ids';
}

export function tokenLayout({ inputs }: ModelSignature, model: string): TokenLayout {
  const ids = inputs.filter(({ name }) => roleOf(name) === 'ids');
  if (ids.length !== 1 || !ids[0].type?.startsWith('int') || inputs.some(({ shape }) => shape.length > 2)) {
    throw new UserError(
      `${model} takes ${inputs.map(describeTensor).join(', ')}, which is not tokenized text. Export it with the ` +
        'inputs input_ids, attention_mask and, if it uses them, token_type_ids, each of shape [batch, tokens].',
    );
  }
  return { inputs: inputs.map(({ name }) => ({ name, role: roleOf(name) })), length: ids[0].shape[1] ?? null };
}

/** Pads on the right to the longest of the batch, or to the model's fixed length. */
export function tokenFeeds(batch: Tokens[], layout: TokenLayout, padId: number): Feeds {
  const length = layout.length ?? Math.max(1, ...batch.map(({ ids }) => ids.length));
  const valueAt = {
    ids: ({ ids }: Tokens, at: number): number => ids[at] ?? padId,
    mask: ({ ids }: Tokens, at: number): number => Number(at < ids.length),
    types: ({ types }: Tokens, at: number): number => types[at] ?? 0,
    positions: (_: Tokens, at: number): number => at,
  };
  const entries = layout.inputs.map(({ name, role }) => {
    const values = batch.flatMap((tokens) => Array.from({ length }, (_, at) => valueAt[role](tokens, at)));
    return [name, { data: BigInt64Array.from(values, BigInt), shape: [batch.length, length] }];
  });
  return Object.fromEntries(entries);
}

/** The places of the sequences in batches of equal length: nothing is padded, so none depends on its neighbours. */
export function batchesOfEqualLength(sequences: Tokens[], size: number): number[][] {
  const open = new Map<number, number[]>();
  const batches: number[][] = [];
  for (const [place, { ids }] of sequences.entries()) {
    const batch = open.get(ids.length);
    if (batch && batch.length < size) batch.push(place);
    else open.set(ids.length, batches[batches.push([place]) - 1]);
  }
  return batches;
}
