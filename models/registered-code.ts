// Which of the user's code may run. A config, the database, the store and a collection only refer to code. It runs if
// this process's caller named it, if AEB_CODE lists it, or if a command has registered it in this machine's AEB_HOME.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../core/util/errors.js';
import { hashOf, sha256 } from '../core/util/hash.js';
import { isFile, writeWhole } from '../system/files.js';
import { homeFolder } from '../system/folders.js';

export interface CodeSettings {
  /** The sources of AEB_CODE, in full. */
  listed: string[];
  /** Holds a folder for each registered source. It is read at each load, so a running worker needs no restart. */
  folder: string;
}

const FUNCTION = '[\\p{L}_][\\p{L}\\d_.]*';
const IN_FILE = new RegExp(`^(.+\\.py)(?::(${FUNCTION}))?$`, 'u');
const IN_MODULE = new RegExp(`^((?:[\\p{L}_][\\p{L}\\d_]*\\.)+[\\p{L}_][\\p{L}\\d_]*):(${FUNCTION})$`, 'u');
const DECODER = /\.m?js$/;

/** A Python function is in a `file` or in a `module`. A decoder is a `file` alone. */
export interface Code {
  file?: string;
  module?: string;
  attribute?: string;
}

export function parseCode(source: string): Code | undefined {
  const [, file, attribute = 'predict'] = IN_FILE.exec(source) ?? [];
  if (file) return { file, attribute };
  const [, module, member] = IN_MODULE.exec(source) ?? [];
  if (module) return { module, attribute: member };
  return DECODER.test(source) ? { file: source } : undefined;
}

const sourceOf = ({ file, module, attribute }: Code): string => [file ?? module, attribute].filter(Boolean).join(':');

/** With the function's name and an absolute path. Undefined for what is no code. */
export function codeSource(given: string, folder = '.'): string | undefined {
  const code = parseCode(given);
  return code && sourceOf({ ...code, file: code.file && resolve(folder, code.file) });
}

export function codeSettings(env: NodeJS.ProcessEnv = process.env): CodeSettings {
  const given = (env.AEB_CODE ?? '').split(',').flatMap((each) => each.trim() || []);
  return { listed: given.map((each) => checkedSource(each, 'AEB_CODE')), folder: join(homeFolder(env), 'code') };
}

function checkedSource(given: string, where: string): string {
  const source = codeSource(given);
  if (source) return source;
  throw new UserError(
    `${where} has "${given}", which names no code. Write model.py:predict, package.module:function or decoder.mjs.`,
  );
}

/** Code as a command found it, with the working folder and the variables that it is to run with. */
export interface Launch {
  source: string;
  cwd: string;
  env: Record<string, string | undefined>;
}

/** What a stored model holds in place of code. */
export const referenceSchema = z.object({
  source: z.string(),
  /** Of its file. Null for a module, whose file only Python can find. */
  sha256: z.hash('sha256').nullable(),
  /** The hash of a `Launch`. */
  launch: z.hash('sha256').optional(),
});
export type CodeReference = z.output<typeof referenceSchema>;

type Place = Pick<Launch, 'source' | 'cwd'>;

/** A module's name means other code in another working folder. */
const keyOf = ({ source, cwd }: Place): string => hashOf(isAbsolute(source) ? source : [source, cwd]);
const here = (source: string): Place => ({ source, cwd: process.cwd() });

const named = new Set<string>();
const found = new Map<string, Launch>();

/** For code that the caller has named itself, as on the command line. It holds for this process. */
export function allowCode(source: string): void {
  named.add(keyOf(here(source)));
}

const isAllowed = (place: Place, { listed, folder }: CodeSettings): boolean =>
  named.has(keyOf(place)) || listed.includes(place.source) || existsSync(join(folder, keyOf(place)));

const isSecret = ([name, value = '']: [string, string | undefined]): boolean =>
  /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|WEBHOOK/i.test(name) || /:\/\/[^/\s]*@/.test(value);
const variables = (secret: boolean): Launch['env'] =>
  Object.fromEntries(Object.entries(process.env).filter((entry) => isSecret(entry) === secret));

const hashOfFile = (file: string): Promise<string | undefined> => readFile(file).then(sha256, () => undefined);

/** It runs nothing, and allows nothing. */
export async function referTo(source: string): Promise<CodeReference> {
  const { file, attribute } = parseCode(source) ?? {};
  const hash = file ? await hashOfFile(file) : null;
  if (hash === undefined) throw new UserError(`${file} is no file that can be read. Check its path.`);
  // Secrets are not written down: the process that runs the code gives its own.
  const launch = { ...here(source), env: attribute ? variables(false) : {} };
  found.set(hashOf(launch), launch);
  return { source, sha256: hash, ...(attribute && { launch: hashOf(launch) }) };
}

async function makeEntry(place: Place, { folder }: CodeSettings): Promise<string> {
  const entry = join(folder, keyOf(place));
  await mkdir(entry, { recursive: true, mode: 0o700 });
  return entry;
}

/** Lets this home's workers run the allowed code that this process has found. */
export async function registerFoundCode(settings: CodeSettings): Promise<void> {
  for (const [hash, launch] of found) {
    if (!isAllowed(launch, settings)) continue;
    const path = join(await makeEntry(launch, settings), `${hash}.json`);
    await writeWhole(path, (part) => writeFile(part, JSON.stringify(launch), { mode: 0o600 }));
  }
}

/** Lets configs name this code. Gives its source in full. */
export async function registerCode(given: string, settings = codeSettings()): Promise<string> {
  const source = checkedSource(given, 'The command');
  const { file } = parseCode(source) ?? {};
  if (file && !(await isFile(file))) throw new UserError(`${file} is no file. Check its path.`);
  await makeEntry(here(source), settings);
  return source;
}

export async function unregisterCode(given: string, { folder }: CodeSettings = codeSettings()): Promise<string> {
  const source = checkedSource(given, 'The command');
  const entry = join(folder, keyOf(here(source)));
  if (!existsSync(entry)) throw new UserError(`${source} is not registered in ${folder}. Check its path and AEB_HOME.`);
  await rm(entry, { recursive: true });
  return source;
}

async function registeredLaunch(hash: string, { folder }: CodeSettings): Promise<Launch | undefined> {
  const entries = await readdir(folder).catch(() => []);
  const path = entries.map((entry) => join(folder, entry, `${hash}.json`)).find(existsSync);
  return path ? JSON.parse(await readFile(path, 'utf8')) : undefined;
}

/** Every allowed way to run what the reference names. Another machine may keep the file in another folder. */
async function launchesOf({ source, launch }: CodeReference, settings: CodeSettings): Promise<Launch[]> {
  const own = (each: string): Launch => ({ ...here(each), env: process.env });
  const known = launch ? (found.get(launch) ?? (await registeredLaunch(launch, settings))) : own(source);
  const isRunnable = known && (launch || !parseCode(source)?.attribute) && isAllowed(known, settings);
  return [
    ...(isRunnable ? [{ ...known, env: { ...known.env, ...variables(true) } }] : []),
    ...(settings.listed.includes(source) ? [own(source)] : []),
    ...settings.listed.filter((each) => basename(each) === basename(source)).map(own),
  ];
}

export function changedCode(file: string): UserError {
  return new UserError(
    `${file} is not as it was when the run began, and the results of two versions must not mix. ` +
      'Put that version back and retry the run, or start a new one.',
  );
}

/** How to run the code that a stored model refers to. It refuses what is not registered, or has changed. */
export async function launchOf(reference: CodeReference, settings = codeSettings()): Promise<Launch> {
  const launches = await launchesOf(reference, settings);
  for (const launch of launches) {
    const { file } = parseCode(launch.source) ?? {};
    if (!file || (await hashOfFile(file)) === reference.sha256) return launch;
  }
  if (launches.length > 0) throw changedCode(parseCode(launches[0].source)?.file ?? reference.source);
  throw new UserError(
    `${reference.source} is code that is not registered on ${hostname()}, and a config alone runs no code. If you trust it, ` +
      `run: aeb register ${reference.source}. A worker on another machine needs its own copy, listed in AEB_CODE.`,
  );
}

/** A file of a stored model, which anyone may have written. */
export async function readReference(path: string): Promise<CodeReference> {
  const { data } = referenceSchema.safeParse(
    await readFile(path, 'utf8')
      .then(JSON.parse)
      .catch(() => null),
  );
  if (data) return data;
  throw new UserError(`${path} does not say which code to run. Start the run again.`);
}
