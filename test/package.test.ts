import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { asFlags, repoPath, useHome } from './support/stack.js';

const { folder, env } = useHome({ ONNXRUNTIME_NODE_INSTALL: 'skip' });
const project = join(folder, 'my project');
const npmSettings = Object.entries(process.env).filter(([name]) =>
  /^npm_config_(registry|cache|userconfig)$/.test(name),
);

async function run(program: string, args: string[], cwd = project) {
  const options = { cwd, env: { ...env, ...Object.fromEntries(npmSettings) }, maxBuffer: 64 << 20 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

test('the lock file names no registry', () => {
  expect(readFileSync(repoPath('package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('installed from its tarball in an empty folder, aeb searches, retrains, exports and replays', {
  timeout: 900_000,
}, async () => {
  const [{ filename, files }] = JSON.parse(
    await run('npm', ['pack', '--json', '--pack-destination', folder], repoPath()),
  );
  const paths = files.map(({ path }) => path);
  expect(paths).toEqual(
    expect.arrayContaining(['schemas/config.schema.json', 'schemas/result.schema.json', 'LICENSE']),
  );
  expect(paths.filter((path) => /^(dist\/)?(bench|examples|test)\/|\.pyc$/.test(path))).toEqual([]);

  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', join(folder, filename)]);
  cpSync(repoPath('examples/fashion-mnist'), join(project, 'demo'), { recursive: true });
  const aeb = async (...args) => JSON.parse(await run(join(project, 'node_modules/.bin/aeb'), [...args, '--json']));
  onTestFinished(() => aeb('down'));

  await aeb('init', '--model', 'demo/model.onnx', '--data', 'demo/test-images-idx3-ubyte.gz');
  expect(readFileSync(join(project, 'aeb.yaml'), 'utf8')).toContain(
    '$schema=node_modules/aeb/schemas/config.schema.json',
  );
  const settings = [
    'data.train=demo/train-images-idx3-ubyte.gz',
    'search={generations: 2, population: 16, minFidelity: 0.6, finalists: 2, finalistSamples: 60, confirmSamples: 100}',
    'harden={rounds: 1, epochsPerRound: 0.05, controls: [], maxCleanDrop: 1}',
    'evaluation={samples: 50, corruptions: false, attackSamples: 0}',
  ];
  const { status, models, challenges } = await aeb('start-run', 'aeb.yaml', '--id', 'packed', ...asFlags(settings));
  expect([status, ...models.map(({ group }) => group)]).toEqual(['completed', 'original', 'hardened']);
  expect(models[1].sha256).not.toBe(models[0].sha256);
  await aeb('export', 'packed', '--out', 'collection');
  expect((await aeb('replay', 'collection', '--model', 'demo/model.onnx')).challenges[0].flipRate).toBe(
    challenges[0].flipRate,
  );

  const library =
    "import { AebClient } from 'aeb'; const client = new AebClient(); console.log((await client.list())[0].runId); await client.close();";
  expect(await run(process.execPath, ['--input-type=module', '--eval', library])).toBe('packed\n');
  const { exports } = JSON.parse(readFileSync(join(project, 'node_modules/aeb/package.json'), 'utf8'));
  expect(existsSync(join(project, 'node_modules/aeb', exports['.'].types))).toBe(true);
});
