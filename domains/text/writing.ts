import type { RunConfig } from '../../core/config/schema.js';
import { UserError } from '../../core/util/errors.js';
import { AgentsFile } from '../../models/chat/agents-file.js';
import type { Model } from '../../models/model.js';
import { DEFAULT_ENTAILMENT_MODEL, EntailmentModel } from '../../models/text/entailment.js';
import { DEFAULT_MASKED_MODEL, MaskedModel } from '../../models/text/masked-model.js';
import type { Resources } from '../domain.js';
import {
  type AuxiliaryModel,
  prepareRules,
  ruleOptions,
  storeAuxiliary,
  type TextRules,
  type Writer,
  writingOptions,
} from './view.js';

async function greeted(agent: string): Promise<Writer> {
  const caller = await (await AgentsFile.read(process.env.AEB_AGENTS)).caller(agent);
  await caller.check(new AbortController().signal);
  return { agent, model: caller.settings.model };
}

/** The rules for a classifier of texts. Each further model is stored and tried, so that a wrong one is refused at once. */
export async function writingRules(
  { search, models }: RunConfig,
  cased: boolean,
  resources: Resources,
): Promise<TextRules> {
  const options = ruleOptions.parse(search);
  // Someone who names a sentence encoder has another language or no network, and the English defaults would not serve.
  const usual = (source: string): string | false => options.similarityModel === undefined && source;
  const { guardModel = usual(DEFAULT_ENTAILMENT_MODEL), maskedModel, writer } = writingOptions.parse(search);
  const masked = maskedModel ?? (guardModel && usual(DEFAULT_MASKED_MODEL));
  if ((masked || writer) && !guardModel) {
    throw new UserError(
      `search.${masked ? 'maskedModel' : 'writer'} can turn a text's meaning round. Name a search.guardModel too, such as ${DEFAULT_ENTAILMENT_MODEL}.`,
    );
  }
  if (models.some(({ path }) => path === guardModel)) {
    throw new UserError(
      `${guardModel} is under test, and cannot guard its own labels. Name another search.guardModel.`,
    );
  }
  const stored = async (
    source: string | false,
    check: (model: Model) => Promise<unknown>,
  ): Promise<AuxiliaryModel | undefined> => {
    if (!source) return undefined;
    const auxiliary = await storeAuxiliary(source, resources);
    await check(await resources.open(auxiliary.stored, source));
    return auxiliary;
  };
  const writing = {
    writer: writer === undefined ? undefined : await greeted(writer),
    guard: await stored(guardModel, EntailmentModel.of),
    masked: await stored(masked, MaskedModel.of),
  };
  return { ...(await prepareRules(options, cased, resources)), writing };
}
