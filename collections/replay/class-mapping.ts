// How a replayed model numbers the classes.
import { isDeepStrictEqual } from 'node:util';
import type { ModelConfig } from '../../core/config/schema.js';
import type { Target } from '../../core/samples/target.js';
import { range, uniqueBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import type { Fields } from '../../files/json.js';
import { informative, isInteger } from '../../tasks/class-names.js';
import type { LabelMapping } from '../../tasks/labels.js';
import type { Task } from '../../tasks/task.js';
import type { ReplayContext } from './context.js';

interface ReplayedModel {
  name: string;
  /** 0 where its output does not show them. */
  classes: number;
  config: ModelConfig;
  /** By its own files. */
  statedNames?: string[];
  /** The task's settings that the user has given. */
  stated: Fields;
}

function otherClassCount({ collection }: ReplayContext, { name, classes }: ReplayedModel): UserError {
  return new UserError(
    `${name} has ${classes} classes, and the collection has ${collection.classNames.length}. Pass a model for the same task as ${collection.model.name}.`,
  );
}

/** The model's output for each of the collection's classes: the same one, unless `labels` or its own files order them otherwise. */
async function classMapping(context: ReplayContext, task: Task, model: ReplayedModel): Promise<LabelMapping> {
  const { classNames } = context.collection;
  const {
    config: { labels },
    statedNames: stated,
  } = model;
  if (model.classes !== classNames.length) throw otherClassCount(context, model);
  const indices = range(classNames.length).map(String);
  const given = typeof labels === 'string' ? await readClassNames(labels) : labels;
  const isReordered =
    stated && !isDeepStrictEqual(stated, classNames) && isDeepStrictEqual(stated.toSorted(), classNames.toSorted());
  return task.mapLabels({
    labels: indices,
    areIndices: true,
    outputs: indices.length,
    dataClassNames: classNames,
    modelClassNames: given ?? (isReordered ? stated : undefined),
  });
}

const areNames = (names: string[]): boolean => Boolean(informative(names)) && !names.every(isInteger);

/** Without labels one model's answers stand for another's truths, and those name their classes by number. */
export function checkSameClasses(...models: Pick<Target, 'name' | 'classNames'>[]): void {
  const [a, b] = models;
  if (!models.every(({ classNames }) => areNames(classNames)) || isDeepStrictEqual(a.classNames, b.classNames)) return;
  throw new UserError(
    `${a.name} lists other classes than ${b.name}, or in another order, and without labels their answers cannot be compared. Pass labelled --data.`,
  );
}

/** The data's classes are mapped to the model's as in a run, where the collection's mapping may not hold. */
async function labelMappings(context: ReplayContext, task: Task, model: ReplayedModel): Promise<LabelMapping[]> {
  const {
    collection,
    reference,
    config: { data },
    detect,
  } = context;
  const { classNames } = collection;
  const { dataLabels = { labels: [] } } = reference;
  const labels = model.config.labels ?? data.labels;
  const given = typeof labels === 'string' ? await readClassNames(labels, charsetOf(data)) : labels;
  const names = given ?? informative(model.statedNames);
  const isSameCount = [0, classNames.length].includes(model.classes);
  const outputOf = Object.assign(Object.create(null), Object.fromEntries(collection.outputOf));
  const inherited = { outputOf, classNames, note: '', hasWithheld: false };
  if (reference.unlabelled) {
    if (!isSameCount) throw otherClassCount(context, model);
    checkSameClasses({ name: model.name, classNames: names ?? [] }, { name: collection.model.name, classNames });
    return [inherited];
  }
  const asInRun = (modelClassNames?: string[]): LabelMapping[] => {
    const usual = task.mapLabels({ ...dataLabels, outputs: model.classes, modelClassNames, order: data.labelOrder });
    return [usual, ...(usual.others ?? [])];
  };
  if (!isSameCount || (names && !isDeepStrictEqual(names, classNames))) return asInRun(names);
  const isSameData = isDeepStrictEqual(
    ...([dataLabels, collection.dataLabels].map((each) => each?.dataClassNames ?? each?.labels) as [unknown, unknown]),
  );
  const isMapped = isSameData && !collection.unlabelled && dataLabels.labels.every((label) => label in outputOf);
  if (!isMapped || 'classMap' in model.stated || data.labelOrder)
    return asInRun(areNames(classNames) ? classNames : undefined);
  try {
    const others = detect && !names ? asInRun() : [];
    return uniqueBy([inherited, ...others], (each) => JSON.stringify(each.outputOf));
  } catch (error) {
    // The run knew names that this model does not state, so only its mapping is left.
    if (error instanceof UserError) return [inherited];
    throw error;
  }
}

/** The likeliest first. The model's answers decide among them. */
export async function mappingsOf(context: ReplayContext, task: Task, model: ReplayedModel): Promise<LabelMapping[]> {
  return task.classes ? [await classMapping(context, task, model)] : labelMappings(context, task, model);
}
