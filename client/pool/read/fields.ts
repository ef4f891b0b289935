import { type Fields, isObject } from '../../../domains/files/json.js';

export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : {};
}

/** The fields by which benchmarks say what a sample is about, as tags such as `subject:anatomy`. */
export function topicTags(fields: Fields): string[] {
  return ['subject', 'category', 'topic', 'domain', 'type', 'level', 'difficulty', 'language'].flatMap((key) => {
    const value = fields[key];
    return typeof value === 'number' || (typeof value === 'string' && value && value.length <= 80)
      ? `${key}:${value}`
      : [];
  });
}
