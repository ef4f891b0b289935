// Reads a template endpoint's reply by paths such as "predictions.*.score". Whatever does not fit is an error.

import type { Feeds } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { shortList } from '../../core/util/format.js';
import { wrongReply } from './calls.js';
import type { Endpoint } from './settings.js';

type Fields = Record<string, unknown>;

const NAMES_LABEL = /^(labels?|class(es)?|(class|label)_?(name|id)s?|names?|categor(y|ies)|tags?)$/i;
const LONGEST_QUOTE = 20_000;

const isTree = (value: unknown): value is Fields => typeof value === 'object' && value !== null;
const isNumber = (value: unknown): value is number => Number.isFinite(value);
const stepsOf = (path: string): string[] => path.split(/[.[\]]/).filter((step) => step !== '' && step !== '$');

/** A `*` stands for each item of a list. Undefined where the reply has no such place. */
export function valueAt(reply: unknown, path: string): unknown {
  const follow = (value: unknown, [step, ...rest]: string[]): unknown => {
    if (step === undefined) return value;
    if (step !== '*') return isTree(value) && Object.hasOwn(value, step) ? follow(value[step], rest) : undefined;
    const items = Array.isArray(value) ? value.map((item) => follow(item, rest)) : [undefined];
    return items.includes(undefined) ? undefined : items;
  };
  return follow(reply, stepsOf(path));
}

/** A label for each score means that the scores are in an order of their own, most often the best first. */
function labelsBeside(reply: unknown, path: string): string | undefined {
  const steps = stepsOf(path);
  const last = steps.findLastIndex((step) => step !== '*');
  if (last < 0) return undefined;
  const [holder] = [valueAt(reply, steps.slice(0, last).join('.'))].flat(4);
  if (!isTree(holder)) return undefined;
  const sizeOf = (value: unknown): number => (Array.isArray(value) ? value.length : isTree(value) ? -1 : -2);
  const scores = holder[steps[last]];
  const formOf = (value: unknown): string => `${sizeOf(value)} ${Array.isArray(value) ? formOf(value[0]) : ''}`;
  const key = Object.keys(holder).find((each) => NAMES_LABEL.test(each) && formOf(holder[each]) === formOf(scores));
  return key && key !== steps[last] ? steps.with(last, key).join('.') : undefined;
}

/** The outputs for each of the `samples` of one request. `classes` are the model's, in the order of its outputs. */
export function answersIn(endpoint: Endpoint, reply: unknown, samples: number, classes?: string[]): Feeds[] {
  const { scores = '', labels, boxes, batch } = endpoint.settings;
  const quote = (value: unknown): string => endpoint.redact(String(JSON.stringify(value)).slice(0, LONGEST_QUOTE));
  const wrong = (problem: string, key: string): Error => wrongReply(endpoint, problem, `Correct its "${key}"`);

  function perSample(key: string, path: string): unknown[] {
    const value = valueAt(reply, path);
    if (value === undefined) throw wrong(`has nothing at "${path}": it is ${quote(reply)}`, key);
    if (batch === undefined) return [value];
    if (Array.isArray(value) && value.length === samples) return value;
    const found = Array.isArray(value) ? `${value.length} answers` : 'no list';
    throw wrongReply(
      endpoint,
      `has ${found} at "${path}" for a batch of ${samples}`,
      `Correct its "${key}" or "batch"`,
    );
  }

  /** A single sample's list may come inside a list of its own. */
  const listOf = (value: unknown): unknown[] =>
    !Array.isArray(value) ? [value] : value.length === 1 && Array.isArray(value[0]) ? value[0] : value;

  function numbersIn(value: unknown, key: string): number[] {
    const list = listOf(value);
    if (list.every(isNumber)) return list;
    throw wrong(`has ${quote(value)} where "${key}" should be numbers`, key);
  }

  function classOf(label: unknown): number {
    const named = isTree(label) ? -1 : (classes?.indexOf(String(label)) ?? -1);
    if (named >= 0) return named;
    if (isNumber(label) && Number.isInteger(label) && label >= 0 && label < (classes?.length ?? Infinity)) return label;
    const known = classes ? `none of ${shortList(classes)}` : 'no class number';
    throw wrongReply(endpoint, `has the label ${quote(label)}, which is ${known}`, 'List all its classes as "classes"');
  }

  function checkCounts(lists: Record<string, unknown[]>): void {
    const counts = Object.entries(lists).map(([key, { length }]) => `${length} ${key}`);
    if (new Set(Object.values(lists).map(({ length }) => length)).size > 1)
      throw wrong(`has ${counts.join(', ')} for one sample`, 'labels');
  }

  /** A class that a reply leaves out, as one with the best few does, has a probability of 0. */
  function byClass(names: unknown[], values: number[]): number[] {
    if (!classes) throw wrongReply(endpoint, 'gives its scores by label', 'List all its classes as "classes"');
    checkCounts({ labels: names, scores: values });
    const given = new Map(names.map((name, i) => [classOf(name), values[i]]));
    if (given.size < names.length) throw wrong('has a label twice for one sample', 'labels');
    if (given.size < classes.length && values.some((value) => value < 0 || value > 1))
      throw wrong('leaves classes out, and its scores are no probabilities', 'request');
    return classes.map((_, place) => given.get(place) ?? 0);
  }

  function rowOf(value: unknown, names: unknown): Feeds {
    const [only] = listOf(value);
    const isByName = listOf(value).length === 1 && isTree(only) && !Array.isArray(only);
    const row = isByName
      ? byClass(Object.keys(only), numbersIn(Object.values(only), 'scores'))
      : labels
        ? byClass(listOf(names), numbersIn(value, 'scores'))
        : numbersIn(value, 'scores');
    if (row.length === 0) throw wrong('has no scores for a sample', 'scores');
    return { scores: { data: Float64Array.from(row), shape: [1, row.length] } };
  }

  /** `edges` is the list of boxes, or four lists with one edge of each. */
  function detectionsOf(value: unknown, names: unknown, edges: unknown[]): Feeds {
    const [confidences, found] = [numbersIn(value, 'scores'), listOf(names).map(classOf)];
    const columns = edges.length === 4 ? edges.map((edge) => numbersIn(edge, 'boxes')) : undefined;
    const corners = columns
      ? range(Math.max(...columns.map(({ length }) => length))).flatMap((box) => columns.map((column) => column[box]))
      : [edges[0]].flat(3);
    if (corners.length % 4 !== 0 || !corners.every(isNumber))
      throw wrong(`has ${quote(edges.length === 4 ? edges : edges[0])} where each box should be four numbers`, 'boxes');
    checkCounts({ boxes: range(corners.length / 4), labels: found, scores: confidences });
    return {
      boxes: { data: Float64Array.from(corners), shape: [1, found.length, 4] },
      labels: { data: Int32Array.from(found), shape: [1, found.length] },
      scores: { data: Float64Array.from(confidences), shape: [1, found.length] },
    };
  }

  const values = perSample('scores', scores);
  const beside = labels === undefined && labelsBeside(reply, scores);
  if (beside) {
    const fix = `Set "labels" to "${endpoint.redact(beside)}", or to false if the scores always have one order,`;
    throw wrongReply(endpoint, 'has a label for each score, so the scores may come in any order', fix);
  }
  const names = labels ? perSample('labels', labels) : [];
  if (!boxes) return values.map((value, i) => rowOf(value, names[i]));
  const edges = [boxes].flat().map((path) => perSample('boxes', path));
  return values.map((value, i) =>
    detectionsOf(
      value,
      names[i],
      edges.map((each) => each[i]),
    ),
  );
}
