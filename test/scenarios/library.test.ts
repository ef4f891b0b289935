import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { repoPath, useHome } from '../support/stack.js';

const home = useHome();

const PRINTS = {
  follow: /round-1, generation \d+: \d+ queries[\s\S]*\d+% flip: \w+/,
  'pause-resume-cancel': /^paused\nrunning\ncancelled\n$/,
  'weights-and-budget': /challenge 0.4, diversity 0.3, complexity 0.1, novelty 0.2.*\n.*queries 1,500.*\n.*completed/,
  extend: /^3 generations\n5 generations\n$/,
  inject: /Injected a recipe of jpeg.\nThe run is completed/,
  targets:
    /Added the target candidate.*\nSwapped the target candidate for newer-candidate.*\nfashion-mnist, newer-candidate/,
  review: /^Rejected challenge \w+: .*\n(Accepted challenge .*\n)+The run is completed/,
};

test('every example of the library is run here', () => {
  const files = readdirSync(repoPath('examples/library')).filter((file) => file !== 'small-run.ts');
  expect(files.sort()).toEqual(
    Object.keys(PRINTS)
      .map((name) => `${name}.ts`)
      .sort(),
  );
});

test.each(Object.entries(PRINTS))('the %s example does what it shows', async (name, prints) => {
  const { stdout } = await promisify(execFile)(process.execPath, [repoPath(`dist/examples/library/${name}.js`)], {
    env: home.env,
  });
  expect(stdout).toMatch(prints);
});
