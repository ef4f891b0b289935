import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashOf } from '../../core/util/hash.js';
import { packagePath } from '../../system/package.js';
import type { PrepareExample } from '../example.js';
import { loanRows } from './loans.js';
import { jsonLines, trainAndTest } from './own-data.js';
import { provideScikit, runPython } from './scikit.js';

const PROTECTED = /^(sex|gender|race|ethnicity|age)$/i;
/** Debt, income and home decide who repays, so only slips too small to change that are let in. */
const LOAN_RULES = { data: { rules: ['years_worked < age'], immutable: ['home'] }, search: { maxMove: 0.1 } };

/** Trains boosted trees, and hardens them through a trainer command. */
export const prepare: PrepareExample = async ({ folder, data, log }) => {
  const [train, test] = data ? await trainAndTest(data) : [loanRows(3000, 0), loanRows(3000, 1)];
  const own = join(folder, hashOf([train, test]).slice(0, 12));
  const [trainPath, testPath, model] = ['train.jsonl', 'test.jsonl', 'trees.onnx'].map((name) => join(own, name));
  const python = await provideScikit(folder, log);
  const script = (name: string): string => packagePath('examples', 'table', name);
  if (!existsSync(model)) {
    log('Training boosted trees...');
    await mkdir(own, { recursive: true });
    await writeFile(trainPath, jsonLines(train));
    await writeFile(testPath, jsonLines(test));
    await runPython(python, [script('fit_trees.py'), trainPath, model]);
  }
  return {
    config: {
      name: data ? 'table' : 'loans',
      domain: 'table',
      models: [{ path: model }],
      data: {
        test: testPath,
        train: trainPath,
        groups: Object.keys(train[0]).filter((name) => PROTECTED.test(name)),
        ...(!data && LOAN_RULES.data),
      },
      search: {
        ...(!data && LOAN_RULES.search),
        queries: 40_000,
        finalists: 6,
        finalistSamples: 800,
        confirmSamples: 3000,
        control: true,
      },
      harden: { rounds: 1, epochsPerRound: 2, changedShare: 1 },
      evaluation: { samples: 500, attackSamples: 100, attackQueries: 100 },
    },
    env: { AEB_TRAINER: `"${python}" "${script('retrain_trees.py')}"` },
  };
};
