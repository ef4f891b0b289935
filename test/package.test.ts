import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { cacheFolder } from '../system/folders.js';
import { SMALL_RACE, writeFirstSamples } from './scenarios/races.js';
import { colourDetector, colouredBoxes } from './support/detector.js';
import { asFlags, DEMO, QUICK, repoPath, useHome } from './support/stack.js';

const { folder, env } = useHome({ ONNXRUNTIME_NODE_INSTALL: 'skip' });
const LONG = { timeout: 900_000 };
/** The user's home is this test's folder, with the real one's npm settings and caches. */
const variables = {
  ...env,
  HOME: folder,
  AEB_CACHE: cacheFolder(),
  npm_config_cache: join(homedir(), '.npm'),
  npm_config_userconfig: join(homedir(), '.npmrc'),
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^npm_config_(registry|cache|userconfig)$/.test(name)),
  ),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

const run = (program: string, args: string[], cwd = folder) =>
  promisify(execFile)(program, args, { cwd, env: variables, maxBuffer: 64 << 20 });

function commandAt(path: string) {
  const aeb = async (...args) => JSON.parse((await run(path, [...args, '--json'])).stdout);
  onTestFinished(() => aeb('down'));
  return aeb;
}

async function expectToTestDetector(aeb) {
  for (const [name, content] of Object.entries({ ...(await colouredBoxes(40)), 'boxes.onnx': colourDetector() })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const settings = asFlags([...QUICK, 'conditions={exposure: {change: [-3, 0]}}', 'search.curveQueries=0']);
  const { task, models, challenges } = await aeb(
    'start-run',
    '--model',
    'boxes.onnx',
    '--data',
    'instances.json',
    ...settings,
  );
  expect([task, models[0].metrics.map50, challenges[0].flipRate > 0]).toEqual(['detection', 1, true]);
}

test('the lock file names no registry', () => {
  expect(readFileSync(repoPath('package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test("the tutorial's commands work as written, from a tarball that also tests a detector", LONG, async () => {
  const tutorial = readFileSync(repoPath('docs/tutorial.md'), 'utf8');
  const script = [...tutorial.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join('');
  const { stdout, stderr } = await run('bash', ['-ec', script], repoPath());
  expect(stderr).not.toMatch(/npm warn Unknown/i);
  expect(stdout).toMatch(/^FAIL: .*^Not signed off$.*^PASS: .*The retrained model[^\n]* is tougher/ms);
  expect(stdout.match(/^The gate passed/gm)).toHaveLength(2);
  const made = readdirSync(join(folder, 'aeb-tutorial/fashion-mnist'));
  expect(made).toEqual(expect.arrayContaining(['first.html', 'conditions.png', 'tougher.html', 'hardened.onnx']));

  const paths = readdirSync(join(folder, '.local/lib/node_modules/aeb'), { recursive: true, encoding: 'utf8' });
  expect(paths).toEqual(
    expect.arrayContaining(['schemas/config.schema.json', 'schemas/result.schema.json', 'LICENSE']),
  );
  expect(paths.filter((path) => /^(dist\/)?(bench|examples|test)\/|^trainer.*\.pyc$/.test(path))).toEqual([]);
  await expectToTestDetector(commandAt(join(folder, '.local/bin/aeb')));
});

test(
  'installed from a git URL in a project, aeb tests a detector, hardens a model, and is a library',
  LONG,
  async () => {
    // A repository of the files as they are, committed or not.
    const [source, project] = [join(folder, 'source'), join(folder, 'my project')];
    const files = (await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], repoPath()))
      .stdout;
    for (const file of files.split('\0').filter((name) => name && existsSync(repoPath(name))))
      cpSync(repoPath(file), join(source, file));
    await run(
      'sh',
      ['-ec', 'git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm all'],
      source,
    );
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    await run('npm', ['install', `git+file://${source}`], project);

    const aeb = commandAt(join(project, 'node_modules/.bin/aeb'));
    await expectToTestDetector(aeb);
    const config = join(project, 'aeb.yaml');
    await aeb('init', '--model', DEMO.model, '--data', writeFirstSamples(folder, 200), '--out', config);
    expect(readFileSync(config, 'utf8')).toContain('$schema=node_modules/aeb/schemas/config.schema.json');
    const settings = [
      ...QUICK,
      ...SMALL_RACE,
      'harden.epochsPerRound=0.05',
      'harden.maxCleanDrop=1',
      'search.curveQueries=0',
    ];
    const { status, models } = await aeb('start-run', config, '--id', 'packed', ...asFlags(settings));
    expect([status, ...models.map(({ group }) => group)]).toEqual(['completed', 'original', 'hardened']);
    expect(models[1].sha256).not.toBe(models[0].sha256);

    const library =
      "import { AebClient } from 'aeb'; const client = new AebClient(); console.log((await client.list())[0].runId); await client.close();";
    expect((await run(process.execPath, ['--input-type=module', '--eval', library], project)).stdout).toBe('packed\n');
    const { exports } = JSON.parse(readFileSync(join(project, 'node_modules/aeb/package.json'), 'utf8'));
    expect(existsSync(join(project, 'node_modules/aeb', exports['.'].types))).toBe(true);
  },
);
