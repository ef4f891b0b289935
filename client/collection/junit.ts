import { percentWithInterval } from '../../core/format.js';
import type { ReplayResult } from './replay-result.js';

/** XML 1.0 cannot hold most control characters or half a surrogate pair, even as references. */
function escaped(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, ' ').replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

interface TestCase {
  name: string;
  output: string;
  problem?: { kind: 'failure' | 'error'; message: string };
}

function documentOf(suite: string, cases: TestCase[]): string {
  const having = (kind: string): number => cases.filter(({ problem }) => problem?.kind === kind).length;
  const totals = `name="${escaped(suite)}" tests="${cases.length}" failures="${having('failure')}" errors="${having('error')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.flatMap(({ name, output, problem }) => [
      `    <testcase classname="${escaped(suite)}" name="${escaped(name)}">`,
      ...(problem
        ? [`      <${problem.kind} message="${escaped(problem.message)}">${escaped(problem.message)}</${problem.kind}>`]
        : []),
      `      <system-out>${escaped(output)}</system-out>`,
      '    </testcase>',
    ]),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

/** One test for clean accuracy and one for each challenge, under names that stay the same from model to model. */
export function junitOf({ collection, model, clean, challenges, checks }: ReplayResult): string {
  const caseOf = (id: string | null, name: string, output: string): TestCase => {
    const message = checks
      .flatMap((check) => (check.challenge === id && !check.passed ? [check.message] : []))
      .join(' ');
    return { name, output: `${model.name}: ${output}`, problem: message ? { kind: 'failure', message } : undefined };
  };
  return documentOf(`aeb replay ${collection.name}`, [
    caseOf(null, 'clean accuracy', percentWithInterval(clean)),
    ...challenges.map(({ id, description, flips }) =>
      caseOf(id, `${id} ${description}`, `flips ${percentWithInterval(flips)}`),
    ),
  ]);
}

/** For a replay that could not be done, so that CI does not show an earlier, green report. */
export function junitOfError(message: string): string {
  return documentOf('aeb replay', [{ name: 'replay', output: '', problem: { kind: 'error', message } }]);
}
