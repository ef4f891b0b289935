// What the files of a model that Transformers or timm saved say about it, before anything is installed or loaded.

import { UserError } from '../../core/util/errors.js';
import { type Fields, isObject } from '../../files/json.js';
import { quote } from '../../files/wording.js';
import { MODEL_CONFIG } from '../companions.js';

/** How the export loads and feeds it. */
export type SavedKind = 'timm' | 'image' | 'detection' | 'text';

const HEADS: [RegExp, SavedKind][] = [
  [/ForImageClassification(WithTeacher)?$|ForSemanticSegmentation$/, 'image'],
  [/ForObjectDetection$/, 'detection'],
  [/ForSequenceClassification$/, 'text'],
];

/** The first of these that a model has is the one that is read. Each may be in shards, with an index. */
const WEIGHTS = [
  /^model(-\d+-of-\d+)?\.safetensors(\.index\.json)?$/,
  /^pytorch_model(-\d+-of-\d+)?\.bin(\.index\.json)?$/,
];
const PROCESSOR = /^(pre)?processor_config\.json$/;
const VOCABULARY = /^(tokenizer\.(json|model)|vocab\.(txt|json)|(spiece|spm|sentencepiece(\.bpe)?)\.model)$/;
const TOKENIZER_SETTINGS = /^((tokenizer_config|special_tokens_map|added_tokens)\.json|merges\.txt)$/;

const AS_FUNCTION = 'give it as a Python function, model.py:predict';

function weightsAmong(files: string[]): string[] {
  return WEIGHTS.map((name) => files.filter((file) => name.test(file))).find(({ length }) => length > 0) ?? [];
}

/** Whether the files of a folder or repository are weights with their config, and no ONNX file. */
export function needsExport(files: string[]): boolean {
  const hasOnnx = files.some((file) => file.endsWith('.onnx'));
  return !hasOnnx && files.includes(MODEL_CONFIG) && weightsAmong(files).length > 0;
}

/** Refuses a model that cannot be exported, as far as its config tells. */
export function savedKind(config: Fields, name: string, isAuxiliary = false): SavedKind {
  if (isObject(config.auto_map) && Object.keys(config.auto_map).length > 0) {
    throw new UserError(
      `${name} comes with code of its own ("auto_map" in its ${MODEL_CONFIG}), and aeb runs no remote code. ` +
        `If you trust it, load it yourself and ${AS_FUNCTION}.`,
    );
  }
  if (config.quantization_config) {
    throw new UserError(`${name} is quantised, which an export would not keep. Load it yourself and ${AS_FUNCTION}.`);
  }
  const noHead = (what: string): UserError =>
    new UserError(
      `${name} ${what}, so it has no head that aeb can export. Name a model that is fine-tuned for image or sequence ` +
        `classification, regression, object detection or semantic segmentation. Otherwise export it to ONNX yourself, or ${AS_FUNCTION}.`,
    );
  const [architecture] = [config.architectures].flat();
  if (typeof architecture === 'string') {
    const kind = HEADS.find(([head]) => head.test(architecture))?.[1];
    if (kind) return kind;
    if (isAuxiliary && architecture.endsWith('ForMaskedLM')) return 'text';
    throw noHead(`is a ${quote(architecture)}`);
  }
  if (typeof config.architecture !== 'string') throw noHead(`names no "architectures" in its ${MODEL_CONFIG}`);
  if (config.num_classes === 0) throw noHead('has 0 classes');
  return 'timm';
}

/** Those of a model's files that its export reads. */
export function neededFiles(files: string[], kind: SavedKind, name: string): string[] {
  if (kind === 'text' && !files.some((file) => VOCABULARY.test(file))) {
    // Transformers would make up a tokenizer that knows no word.
    throw new UserError(
      `${name} has no tokenizer. Put its files there: tokenizer.save_pretrained(folder) writes them.`,
    );
  }
  const beside = kind === 'text' ? [VOCABULARY, TOKENIZER_SETTINGS] : [PROCESSOR];
  return [MODEL_CONFIG, ...files.filter((file) => beside.some((each) => each.test(file))), ...weightsAmong(files)];
}
