import { differenceWithInterval, percentWithInterval, points } from '../../core/util/format.js';
import { escapedXml } from '../../files/xml.js';
import { leadingMetrics, metricsSentence } from '../../report/metrics.js';
import { outcomeOf } from '../gate/checks.js';
import type { Difference, ReplayResult } from '../replay/result.js';
import { flipsWithValidShare, UNLABELLED_NOTE, wordsFor } from './figures.js';

interface TestCase {
  name: string;
  output: string;
  problem?: { kind: 'failure' | 'error'; message: string };
}

function documentOf(suite: string, cases: TestCase[]): string {
  const having = (kind: string): number => cases.filter(({ problem }) => problem?.kind === kind).length;
  const totals = `name="${escapedXml(suite)}" tests="${cases.length}" failures="${having('failure')}" errors="${having('error')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.flatMap(({ name, output, problem }) => [
      `    <testcase classname="${escapedXml(suite)}" name="${escapedXml(name)}">`,
      ...(problem
        ? [
            `      <${problem.kind} message="${escapedXml(problem.message)}">${escapedXml(problem.message)}</${problem.kind}>`,
          ]
        : []),
      `      <system-out>${escapedXml(output)}</system-out>`,
      '    </testcase>',
    ]),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function describeDifference({ model, baseline, difference, smallestLoss }: Difference, name: string): string {
  return `${percentWithInterval(model)} against ${percentWithInterval(baseline)} for ${name}, a difference of ${differenceWithInterval(difference)} points. The smallest visible loss is ${points(smallestLoss)}.`;
}

/** One test for the clean samples and one for each challenge, under names that stay the same from model to model. */
export function junitOf(result: ReplayResult): string {
  const { collection, model, clean, challenges, checks, baseline, samples } = result;
  const words = wordsFor(result);
  const { task = '' } = collection;
  const leading = leadingMetrics(task, result.metrics ?? {});
  const caseOf = (id: string | null, name: string, figure: string, metrics: string[]): TestCase => {
    const unpassed = checks.filter(({ challenge, passed }) => challenge === id && !passed);
    const outcome = outcomeOf(unpassed);
    const message = [
      ...(outcome === 'inconclusive' ? ['Inconclusive.'] : []),
      ...unpassed.map((check) => check.message),
    ].join(' ');
    const difference = baseline?.differences.find(({ challenge }) => challenge === id);
    const flips = difference?.baselineFlips ? ` against ${percentWithInterval(difference.baselineFlips)}` : '';
    const compared = baseline && difference && describeDifference(difference, baseline.name);
    const figures = !compared ? `${figure}.` : id ? `${figure}${flips}; ${words.changed} ${compared}` : compared;
    const output = [`${model.name}: ${figures}`, ...metrics, ...(samples.unlabelled ? [UNLABELLED_NOTE] : [])].join(
      ' ',
    );
    // A skipped test would leave the build green.
    return { name, output, problem: outcome === 'pass' ? undefined : { kind: 'failure', message } };
  };
  return documentOf(`aeb replay ${collection.name}`, [
    caseOf(
      null,
      words.clean.toLowerCase(),
      clean ? percentWithInterval(clean) : 'no accuracy',
      leading ? [`It has ${leading}.`] : [],
    ),
    ...challenges.map((challenge) =>
      caseOf(
        challenge.id,
        `${challenge.id} ${challenge.description}`,
        `${challenge.measured === false ? 'not measured, ' : ''}flips ${flipsWithValidShare(challenge)}`,
        metricsSentence(task, challenge.metrics),
      ),
    ),
  ]);
}

/** For a replay that could not be done, so that CI does not show an earlier, green report. */
export function junitOfError(message: string): string {
  return documentOf('aeb replay', [{ name: 'replay', output: '', problem: { kind: 'error', message } }]);
}
