import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../../core/util/errors.js';
import { findCondaTool, provideCondaTool } from '../../../system/programs/conda-tool.js';
import { findEnvironment, provideEnvironment } from '../../../system/programs/environment.js';
import { providePython } from '../../../system/programs/python.js';
import { runProgram } from '../../../system/programs/run.js';

const silent = (): void => {};

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'aeb cache '));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

describe('an environment', () => {
  test('is installed once for two callers at once, and again after an interrupted install', async () => {
    const env = { ...process.env, AEB_CACHE: emptyFolder() };
    const lines: string[] = [];
    const provide = (): Promise<string> => provideEnvironment('zones', ['tzdata'], (line) => lines.push(line), env);
    const [prefix, same] = await Promise.all([provide(), provide()]);
    expect(same).toBe(prefix);
    expect(lines.filter((line) => line.startsWith('Installing'))).toHaveLength(1);

    rmSync(join(prefix, '.aeb-complete'));
    rmSync(join(prefix, 'share'), { recursive: true });
    expect(findEnvironment('zones', ['tzdata'], env)).toBeNull();
    await provide();
    expect(existsSync(join(prefix, 'share', 'zoneinfo', 'UTC'))).toBe(true);

    await expect(provideEnvironment('zones', ['tzdata<1'], silent, env)).rejects.toThrow(/Could not install tzdata<1/);
    expect(findEnvironment('zones', ['tzdata<1'], env)).toBeNull();
  });

  test('in a cache that cannot be made is refused with the fix', async () => {
    const env = { AEB_CACHE: join(import.meta.filename, 'cache') };
    await expect(provideEnvironment('zones', ['tzdata'], silent, env)).rejects.toThrow(/Set AEB_CACHE/);
  });
});

describe('the conda tool', () => {
  const program = '#!/bin/sh\necho mirrored\n';
  const build = { version: '1-0', file: 'micromamba-test', sha256: createHash('sha256').update(program).digest('hex') };

  async function withMirror(body: string): Promise<NodeJS.ProcessEnv> {
    const server = createServer((request, response) =>
      response.writeHead(request.url === '/1-0/micromamba-test' ? 200 : 404).end(body),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return {
      AEB_CACHE: emptyFolder(),
      AEB_MICROMAMBA_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    };
  }

  test('on PATH is taken in the order micromamba, mamba, conda', () => {
    const [early, late] = [emptyFolder(), emptyFolder()];
    writeFileSync(join(early, 'conda'), program, { mode: 0o755 });
    writeFileSync(join(early, 'micromamba'), program, { mode: 0o644 });
    writeFileSync(join(late, 'mamba'), program, { mode: 0o755 });
    expect(findCondaTool({ PATH: `${early}:${late}` })).toBe(join(late, 'mamba'));
  });

  test('is downloaded when PATH has none, and kept', async () => {
    const env = await withMirror(program);
    const tool = await provideCondaTool(silent, env, build);
    expect(await runProgram(tool, [])).toEqual({ ok: true, output: 'mirrored' });
    expect(findCondaTool(env)).toBe(tool);
  });

  test('is discarded when its checksum differs', async () => {
    const env = await withMirror(`${program}echo more\n`);
    await expect(provideCondaTool(silent, env, build)).rejects.toThrow(/SHA-256/);
    expect(readdirSync(env.AEB_CACHE as string)).toEqual([]);
  });

  test('that the mirror lacks ends in an error with the fix', async () => {
    const download = provideCondaTool(silent, await withMirror(program), { ...build, version: '2-0' });
    await expect(download).rejects.toThrow(/HTTP 404.*on PATH/);
  });
});

test('an AEB_PYTHON that does not run is a mistake of the user', async () => {
  const error = await providePython(silent, { AEB_PYTHON: join(emptyFolder(), 'python') }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(/ENOENT.*Point AEB_PYTHON/);
});
