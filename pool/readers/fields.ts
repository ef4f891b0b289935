import { type Fields, isObject } from '../../files/json.js';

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

/** Arguments of the harnesses that say where and how fast a model runs. Any other may change its answers. */
const OPERATIONAL = new RegExp(
  [
    'device|parallel(ize|_size)|memory|offload|swap|batch|cache|concurren|connections|retries|timeout|seed|url$',
    '^(trust_remote_code|gpus|enforce_eager|max_num_seqs|tokenized_requests|tokenizer_backend|verify_certificate)$',
    '^(stream|streaming|logprobs|top_logprobs|local_files_only|download_dir|host|port|organization)$',
  ].join('|'),
);

/** What makes another model of one with the same name. */
export function modelSettings(given: Fields): Fields {
  return Object.fromEntries(Object.entries(given).filter(([key, value]) => !OPERATIONAL.test(key) && value !== 'auto'));
}
