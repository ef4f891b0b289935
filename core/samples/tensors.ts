import type { ModelSignature, TensorInfo } from './target.js';

export function describeTensor({ name, type, shape }: TensorInfo): string {
  return `"${name}" (${type ? `${type} [${shape.map((size) => size ?? '?').join(', ')}]` : 'not a tensor'})`;
}

export const holdsScores = ({ type }: TensorInfo): boolean => type?.startsWith('float') ?? false;

export function labelOutputs({ outputs }: ModelSignature): TensorInfo[] {
  return outputs.filter((output) => !holdsScores(output) && /label|class|pred/i.test(output.name));
}
