import { z } from 'zod';
import { storedModelSchema } from '../../core/run/changes.js';
import { UserError } from '../../core/util/errors.js';
import { DEFAULT_EMBEDDER, Embedder } from '../../models/text/embedder.js';
import { GENERATOR_GRAPHS } from '../../models/text/generator.js';
import { TOKENIZER_FILES } from '../../models/text/tokenizer.js';
import { MODEL_OPTION, type Resources } from '../domain.js';

/** One sentence, or the two of a pair. */
export type Texts = string[];

const MAX_PARAPHRASE_MODELS = 4;
const oneOrMore = (item: z.ZodString) => z.union([item, z.array(item).min(1).max(MAX_PARAPHRASE_MODELS)]);
const edit = z.enum(['both', 'first', 'second']);
const maxChangedShare = z.number().gt(0).max(1);

/** The keys of a config's `search` section that say what may be done to a text. */
export const ruleOptions = z.object({
  /** Which text of a pair is open to change. */
  edit: edit.default('both'),
  maxChangedShare: maxChangedShare.default(0.2),
  similarityModel: z.string().min(1).optional().meta(MODEL_OPTION),
  /** The sequence-to-sequence models that a sentence passes through, in turn. */
  paraphrase: oneOrMore(z.string().min(1)).optional().meta(MODEL_OPTION),
  /** What stands before the sentence, for each of those models. */
  paraphrasePrompts: oneOrMore(z.string().max(500)).optional(),
});

const modelOrNone = z
  .union([z.string().min(1), z.literal(false)])
  .optional()
  .meta(MODEL_OPTION);

/** The further keys for a classifier of texts. A ranker's documents have none of these operators. */
export const writingOptions = z.object({
  /** The masked language model that proposes words. */
  maskedModel: modelOrNone,
  /** The entailment model that guards the label. */
  guardModel: modelOrNone,
  /** The language model that rewrites sentences: a name in the worker's file of agents. */
  writer: z.string().min(1).optional(),
});

/** A model that serves the search and is not under test. */
const auxiliarySchema = z.object({ source: z.string(), stored: storedModelSchema });
const paraphraseModelSchema = z.object({
  prompt: z.string(),
  graphs: z.array(auxiliarySchema).length(GENERATOR_GRAPHS.length),
});

/** What may be done to a text, and what judges the result. */
export const rulesSchema = z.object({
  edit,
  maxChangedShare,
  /** Whether the model can tell capitals from small letters. */
  cased: z.boolean(),
  similarity: auxiliarySchema,
  paraphrase: z.array(paraphraseModelSchema),
  /** Where it is absent, so are the operators for dialect, speech, scans, places, numbers and pasted text. */
  writing: z
    .object({
      masked: auxiliarySchema.optional(),
      guard: auxiliarySchema.optional(),
      writer: z.object({ agent: z.string(), model: z.string().optional() }).optional(),
    })
    .optional(),
});

export type TextRules = z.output<typeof rulesSchema>;
export type ParaphraseModel = z.output<typeof paraphraseModelSchema>;

export type AuxiliaryModel = z.output<typeof auxiliarySchema>;
export type Writer = NonNullable<NonNullable<TextRules['writing']>['writer']>;

export async function storeAuxiliary(source: string, resources: Resources): Promise<AuxiliaryModel> {
  return { source, stored: await resources.storeModel(source, TOKENIZER_FILES) };
}

async function storeParaphraseModel(model: string, prompt: string, resources: Resources): Promise<ParaphraseModel> {
  const graphs: AuxiliaryModel[] = [];
  for (const graph of GENERATOR_GRAPHS) {
    const source = model.startsWith('hf:') ? `${model}#${graph}` : `${model}/${graph}`;
    const auxiliary = await storeAuxiliary(source, resources).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        `${error.message} search.paraphrase needs ${GENERATOR_GRAPHS.join(', ')}, as "optimum-cli export onnx ` +
          '--task text2text-generation-with-past --no-post-process" writes them.',
      );
    });
    graphs.push(auxiliary);
  }
  return { prompt: prompt && `${prompt.trim()} `, graphs };
}

/** Puts the auxiliary models into the store, where every worker and a later replay find them. */
export async function prepareRules(
  options: z.output<typeof ruleOptions>,
  cased: boolean,
  resources: Resources,
): Promise<TextRules> {
  const [models, prompts] = [options.paraphrase, options.paraphrasePrompts].map((given) => [given ?? []].flat());
  if (prompts.length > 0 && prompts.length !== models.length) {
    throw new UserError(
      `search.paraphrasePrompts has ${prompts.length} prompts for the ${models.length} models of search.paraphrase. ` +
        'Give one for each; it may be empty.',
    );
  }
  const similarity = await storeAuxiliary(options.similarityModel ?? DEFAULT_EMBEDDER, resources);
  // A model that is no sentence encoder is refused before the run.
  await Embedder.of(await resources.open(similarity.stored, similarity.source));
  const paraphrase: ParaphraseModel[] = [];
  for (const [i, model] of models.entries())
    paraphrase.push(await storeParaphraseModel(model, prompts[i] ?? '', resources));
  return { edit: options.edit, maxChangedShare: options.maxChangedShare, cased, similarity, paraphrase };
}

/** The auxiliary models that Hugging Face can give again. */
export function fetchableModels({ similarity, paraphrase, writing }: TextRules): AuxiliaryModel[] {
  const own = [writing?.masked ?? [], writing?.guard ?? []].flat();
  return [similarity, ...own, ...paraphrase.flatMap(({ graphs }) => graphs)].filter(({ source }) =>
    source.startsWith('hf:'),
  );
}

export function openFields(texts: Texts, rules: Pick<TextRules, 'edit'>): number[] {
  if (texts.length === 1) return [0];
  return { both: [0, 1], first: [0], second: [1] }[rules.edit];
}
