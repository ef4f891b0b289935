import { UserError } from '../core/util/errors.js';
import { decoderFiles } from './decoder.js';
import { endpoint } from './endpoint/index.js';
import type { FindOptions, FoundModel, ModelKind } from './model.js';
import { onnx } from './onnx/index.js';
import { python } from './python/index.js';

export const MODEL_KINDS: Record<string, ModelKind> = { onnx, python, endpoint };

/** The kind of a stored model that names none. It matches any source, so the later kinds are asked first. */
const DEFAULT_KIND = 'onnx';
const latestFirst = (): [string, ModelKind][] => Object.entries(MODEL_KINDS).reverse();

export function kindOf({ kind = DEFAULT_KIND }: { kind?: string }): ModelKind {
  if (Object.hasOwn(MODEL_KINDS, kind)) return MODEL_KINDS[kind];
  throw new UserError(`This version of aeb cannot run a model of the kind "${kind}". Upgrade it.`);
}

/** Undefined for a path. */
export function modelAddress(given: string, folder: string): string | undefined {
  return latestFirst()
    .map(([, kind]) => kind.addressOf(given, folder))
    .find(Boolean);
}

export async function findModel(source: string, options: FindOptions = {}): Promise<FoundModel> {
  const kind = latestFirst().find(([, each]) => each.matches(source))?.[0];
  const found = await kindOf({ kind }).find(source, options);
  const { decoder } = (options.config ?? {}) as { decoder?: string };
  const files = { ...found.files, ...(decoder && (await decoderFiles(decoder))) };
  return { ...found, files, ...(kind !== DEFAULT_KIND && { kind }) };
}
