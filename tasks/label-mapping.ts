import { OtherTask, UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import { holdsNumbers, MANY_NUMBERS } from '../files/tables/truths.js';
import { compareText } from '../files/walk.js';
import { quote, quoteSome } from '../files/wording.js';
import { finder, fold, informative, isInteger, withoutId } from './class-names.js';
import { type LabelInput, type LabelMapping, WITHHELD } from './labels.js';

interface Assignment {
  /** Parallel to the labels. */
  outputs: number[];
  reason: string;
  names?: string[];
}

const NAMES_FIX = "Set data.labels to a file or a list of the model's class names, in output order";
const NOTE_PAIRS = 12;
/** Two lists of the same classes word a few differently, and a word may then hit another class (crane, cardigan). */
const MIN_AGREEMENT = 0.95;

const isIndex = (label: string): boolean => /^\d+$/.test(label.trim());

function allUnique(candidates: number[][]): boolean {
  return candidates.every((positions) => positions.length === 1);
}

/** Whether nothing speaks against the two lists being the same classes in the same order. */
function sameOrder(modelNames: string[], dataNames: string[]): boolean {
  if (modelNames.length !== dataNames.length) return false;
  const find = finder(modelNames);
  const agreements = dataNames.flatMap((name, position) => {
    const found = find(name);
    return found.length > 0 ? [found.includes(position)] : [];
  });
  return agreements.filter(Boolean).length >= MIN_AGREEMENT * agreements.length;
}

function unmatched(labels: string[], candidates: number[][], names: string[], owner: string): UserError {
  const unknown = labels.filter((_, index) => candidates[index].length === 0);
  if (unknown.length > 0) {
    return new UserError(
      `The data has labels that the model does not have: ${quoteSome(unknown)}. The ${owner}'s class names are ` +
        `${quoteSome(names)}. ${NAMES_FIX}, spelt as in the data, or rename or remove those labels.`,
    );
  }
  const index = candidates.findIndex((positions) => positions.length > 1);
  return new UserError(
    `The label ${quote(labels[index])} is ambiguous: it names the outputs ${candidates[index].join(' and ')}. ` +
      'Label the data by index or WordNet id, or give those classes different names in data.labels.',
  );
}

function rankIn(sorted: string[], keys: string[]): number[] {
  const ranks = new Map(sorted.map((key, rank) => [key, rank]));
  return keys.map((key) => ranks.get(key) ?? -1);
}

/** The labels in ascending order, if that gives one for each output. */
function ascending({ labels, outputs }: LabelInput): Assignment | null {
  const numbers = labels.map(Number);
  const sorted = [...new Set(numbers)].sort((a, b) => a - b).map(String);
  if (sorted.length !== outputs) return null;
  return { outputs: rankIn(sorted, numbers.map(String)), reason: 'in ascending number order' };
}

function byNumber(input: LabelInput): Assignment {
  const { labels, outputs, order } = input;
  const numbers = labels.map(Number);
  const beyond = labels.filter((label) => Number(label) >= outputs);
  if (beyond.length === 0) {
    const differsAsText = numbers.some((number) => number > 9) && order === undefined;
    const hint = differsAsText
      ? ' (for a model trained on text order, 0, 1, 10, 11, 2, set data.labelOrder: text)'
      : '';
    return { outputs: numbers, reason: `by number${hint}` };
  }
  const onePerOutput = ascending(input);
  if (onePerOutput && order === 'number') return onePerOutput;
  const fix = onePerOutput
    ? `Set data.labelOrder to number if the smallest label is output 0 and so on, or to text for sorted text order`
    : `Check that the model belongs to this data. If the numbers are names: ${NAMES_FIX}`;
  throw new UserError(
    `The data has labels that the model does not have: ${quoteSome(beyond)}. Its ${outputs} outputs are the classes ` +
      `0 to ${outputs - 1}. ${fix}.`,
  );
}

function byText({ labels, outputs }: LabelInput): Assignment {
  const reason = 'in sorted text order, as torchvision and Keras number class folders';
  for (const keys of [labels, labels.map(fold)]) {
    const distinct = [...new Set(keys)];
    if (distinct.length === outputs) return { outputs: rankIn(distinct.sort(compareText), keys), reason };
  }
  // Numbered classes keep their places in text order even where the data lacks some of them.
  const ranks = rankIn(Array.from({ length: outputs }, (_, index) => String(index)).sort(compareText), labels);
  if (!ranks.includes(-1)) return { outputs: ranks, reason };
  throw new UserError(
    `The data has ${new Set(labels.map(fold)).size} labels (${quoteSome(labels)}) and the model has ${outputs} ` +
      `outputs, so their order does not tell which is which. ${NAMES_FIX}.`,
  );
}

/** Whether numeric labels are names in this list (`"-1", "0", "1"` or `"blank", "0", "1"`), not positions in it. */
function namesAreNumbers(labels: string[], names: string[] = []): boolean {
  return allUnique(labels.map(finder(names.map((name) => (isInteger(name) ? name : '')))));
}

/** Each label's positions among the data's own class names. */
function dataPositions({ labels, areIndices }: LabelInput, dataNames: string[]): number[][] {
  if (!areIndices && (!labels.every(isIndex) || namesAreNumbers(labels, dataNames)))
    return labels.map(finder(dataNames));
  return labels.map((label) => (Number(label) < dataNames.length ? [Number(label)] : []));
}

function assign(input: LabelInput): Assignment {
  const { labels, outputs, order, modelClassNames: modelNames, dataClassNames: dataNames } = input;
  if (labels.length === 0)
    return { outputs: [], reason: '', names: dataNames?.length === outputs ? dataNames : undefined };
  const numeric = labels.every(isIndex);
  if (order === 'text') return byText(input);
  if (order === 'number' && numeric) return byNumber(input);

  const inData = dataNames ? dataPositions(input, dataNames) : [];
  const dataCovers = dataNames !== undefined && allUnique(inData);
  const inModel = modelNames ? labels.map(finder(modelNames)) : [];
  const labelsAreNames =
    !input.areIndices && (!numeric || namesAreNumbers(labels, dataCovers ? dataNames : modelNames));
  if (modelNames && labelsAreNames && allUnique(inModel)) {
    return { outputs: inModel.flat(), reason: "by the model's class names" };
  }
  if (dataCovers && (modelNames ? sameOrder(modelNames, dataNames) : dataNames.length === outputs)) {
    const reason = labelsAreNames ? 'by their place in the class names that come with the data' : 'by number';
    return { outputs: inData.flat(), reason, names: dataNames };
  }
  if (dataCovers && modelNames) {
    const meanings = inData.map(([position]) => dataNames[position]);
    const candidates = meanings.map(finder(modelNames));
    if (!allUnique(candidates)) throw unmatched(meanings, candidates, modelNames, 'model');
    return { outputs: candidates.flat(), reason: "by matching the data's class names with the model's" };
  }
  if (numeric) return byNumber(input);
  // Where the model's names are numbers too, other numbers are other classes.
  const signed = labels.every(isInteger) && !modelNames?.every(isInteger) && ascending(input);
  if (signed) return signed;
  if (modelNames) throw unmatched(labels, inModel, modelNames, 'model');
  // A list that knows none of the labels is about something else.
  if (dataNames?.length === outputs && inData.some((positions) => positions.length > 0)) {
    throw unmatched(labels, inData, dataNames, 'data');
  }
  return byText(input);
}

function describe(labels: string[], { outputs, reason }: Assignment): string {
  if (labels.length === 0) return 'The data has no labels, so a flip is a changed prediction.';
  const pairs = labels
    .map((label, index) => ({ label, output: outputs[index] }))
    .sort((a, b) => a.output - b.output || compareText(a.label, b.label))
    .map(({ label, output }) => `${quote(label).slice(1, -1)} → ${output}`);
  const shown =
    pairs.length > NOTE_PAIRS ? [...pairs.slice(0, 4), '…', `${pairs.at(-1)} (${pairs.length} labels)`] : pairs;
  return `Labels map to outputs ${reason}: ${shown.join(', ')}.`;
}

function isClass(label: string, input: LabelInput): boolean {
  if (label !== WITHHELD) return true;
  const { labels, outputs, modelClassNames, dataClassNames } = input;
  if ([modelClassNames, dataClassNames].some((names = []) => finder(names)(label).length > 0)) return true;
  if (!labels.every(isInteger) || modelClassNames?.every(isInteger) || dataClassNames) return false;
  return labels.length === outputs || labels.some((other) => Number(other) < -1);
}

/** Many different numbers, on a model with one or two outputs, are measurements. */
function checkNotQuantities({ labels, outputs }: LabelInput): void {
  if (outputs > 2 || labels.length <= MANY_NUMBERS || !holdsNumbers(labels)) return;
  throw new OtherTask(
    'regression',
    `The labels are ${count(labels.length)} different numbers (${quoteSome(labels, 3)}), as in a regression. ` +
      'Set "task: regression", or name the column of the classes.',
  );
}

/** An empty class counts where it makes up the number of outputs, as it did in training. */
function withEmptyClasses(input: LabelInput): LabelInput {
  const labels = [...new Set([...input.labels, ...(input.emptyClasses ?? [])])];
  const counts =
    input.labels.length > 0 && labels.length === input.outputs && !input.modelClassNames && !input.dataClassNames;
  // An empty folder beside numbered ones is a class only if it has a number too.
  return counts && labels.every(isIndex) === input.labels.every(isIndex) ? { ...input, labels } : input;
}

/** Decides which output of a model each label of the data stands for, or says why that cannot be known. */
export function mapLabels(input: LabelInput): LabelMapping {
  const modelClassNames = informative(input.modelClassNames);
  if (modelClassNames && modelClassNames.length !== input.outputs) {
    throw new UserError(
      `There are ${modelClassNames.length} class names (${quoteSome(modelClassNames, 3)}) for a model with ` +
        `${input.outputs} outputs. ${NAMES_FIX}: one for each output, a background class included, and no heading.`,
    );
  }
  const dataClassNames = informative(input.dataClassNames);
  const all = { ...input, labels: [...new Set(input.labels)], modelClassNames, dataClassNames };
  checkNotQuantities(all);
  const classes = all.labels.filter((label) => isClass(label, all));
  const complete = withEmptyClasses({ ...all, labels: classes });
  const [{ labels }, assignment] = [complete, assign(complete)];
  const labelAt = new Map(labels.map((label, index) => [assignment.outputs[index], label]));
  const names = modelClassNames ?? assignment.names;
  const outputOf: Record<string, number> = Object.create(null);
  for (const [index, label] of labels.entries()) outputOf[label] = assignment.outputs[index];
  const hasWithheld = classes.length < all.labels.length;
  return {
    outputOf,
    classNames: Array.from({ length: input.outputs }, (_, output) =>
      withoutId(names?.[output] ?? labelAt.get(output) ?? String(output)),
    ),
    note:
      describe(labels, assignment) +
      (hasWithheld ? ' The label -1 is no class of the model, and marks a sample without a label.' : ''),
    hasWithheld,
  };
}
