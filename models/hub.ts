import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { messageOf, UserError } from '../core/util/errors.js';
import { shortList } from '../core/util/format.js';
import { writeWhole } from '../system/files.js';
import { cacheFolder } from '../system/folders.js';
import { withLock } from '../system/programs/lock.js';
import { MODEL_CONFIG, readModelConfig } from './companions.js';
import { type ExportOptions, exportModel } from './export/index.js';
import { neededFiles, needsExport, savedKind } from './export/saved-model.js';

const PART = '[A-Za-z\\d][\\w.-]*';
const NAME = new RegExp(`^(hf:)?(${PART}/${PART})(?:@(${PART}))?(?:#(.+\\.onnx))?$`);
const MODEL_FILE = /\.(onnx|ort|pt|pth|bin|ckpt|safetensors|h5|keras|pb|tflite|pkl|joblib)$/i;
const LISTING_TIMEOUT_MS = 30_000;

const isInsideFolder = (file: string): boolean => !/^\/|\\|(^|\/)\.\.(\/|$)/.test(file);
/** What the hub says becomes a path on this machine, so it is checked like any other input. */
const listingSchema = z.object({
  sha: z.string().regex(/^[\da-f]{40}$/),
  filePaths: z.array(z.string()).transform((files) => files.filter(isInsideFolder)),
});
type Listing = z.output<typeof listingSchema>;

export interface HubOptions extends ExportOptions {
  /** Use a copy that is already cached without asking whether the repository has moved on. */
  preferCached?: boolean;
}

interface Repository {
  name: string;
  revision: string;
  file?: string;
}

/** `hf:owner/name` always names a Hugging Face model; `owner/name` does where no such path exists under `folder`. */
export function isHubName(given: string, folder = '.'): boolean {
  const [, prefix, name] = NAME.exec(given) ?? [];
  if (!name) return given.startsWith('hf:');
  return Boolean(prefix) || !(MODEL_FILE.test(name) || existsSync(posix.resolve(folder, given)));
}

function parseName(given: string): Repository {
  const [, , name, revision = 'main', file] = NAME.exec(given) ?? [];
  if (name) return { name, revision, file };
  throw new UserError(`"${given}" is no Hugging Face name. Write hf:owner/name, or hf:owner/name@revision#file.onnx.`);
}

function endpointOf(env: NodeJS.ProcessEnv): string {
  return (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
}

async function tokenOf(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
  const token = env.HF_TOKEN || (await readFile(env.HF_TOKEN_PATH || join(home, 'token'), 'utf8').catch(() => ''));
  return token.trim() || undefined;
}

function refusal(name: string, status: number): Error {
  if (![401, 403, 404].includes(status)) return new Error(`Hugging Face answered ${status} for ${name}. Try again.`);
  return new UserError(
    `"${name}" is no file or folder here, and Hugging Face does not give out a model of that name (${status}). ` +
      'Check the spelling. For a private or gated model, set HF_TOKEN.',
  );
}

async function askHub({ name, revision }: Repository, env: NodeJS.ProcessEnv): Promise<Listing> {
  const { modelInfo, HubApiError } = await import('@huggingface/hub');
  const info = await modelInfo({
    name,
    revision,
    hubUrl: endpointOf(env),
    accessToken: await tokenOf(env),
    additionalFields: ['sha', 'filePaths'],
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(LISTING_TIMEOUT_MS) }),
  }).catch((error: unknown) => {
    if (error instanceof HubApiError) throw refusal(name, error.statusCode);
    throw new Error(
      `"${name}" is no file or folder here, and ${endpointOf(env)} cannot be reached (${messageOf(error)}). ` +
        'Check the network and HF_ENDPOINT, or name a local folder.',
    );
  });
  return listingSchema.parse(info);
}

/** The client's own download prints to standard output, and needs an ETag that mirrors leave out. */
async function download(name: string, sha: string, file: string, to: string, env: NodeJS.ProcessEnv): Promise<void> {
  const token = await tokenOf(env);
  const url = `${endpointOf(env)}/${name}/resolve/${sha}/${file.split('/').map(encodeURIComponent).join('/')}`;
  const broken = (error: unknown): never => {
    throw new Error(`The download of ${file} of ${name} broke off (${messageOf(error)}). Check the network and retry.`);
  };
  const { ok, status, body } = await fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} }).catch(
    broken,
  );
  // The files of a gated model are listed for anyone.
  if ([401, 403].includes(status)) {
    throw new UserError(
      `Hugging Face lists ${name}, and does not give out its ${file} (${status}). If the model is gated, accept its ` +
        'terms on its page, and set HF_TOKEN to a token of that account.',
    );
  }
  if (!ok || !body) throw refusal(name, status);
  await writeWhole(to, (part) => pipeline(body, createWriteStream(part)).catch(broken));
}

/**
 * Downloads the files that `choose` picks from a repository's listing, once, and returns their folder. A cached copy
 * serves when the hub cannot be reached, or HF_HUB_OFFLINE is set.
 */
async function fetchRepository(
  given: string,
  choose: (files: string[]) => string[],
  { log = () => {}, preferCached = false, env = process.env }: HubOptions = {},
): Promise<string> {
  const repository = parseName(given);
  const [owner, model] = repository.name.split('/');
  const root = join(cacheFolder(env), 'models', `${owner}--${model}`);
  const record = join(root, `${repository.revision}.json`);
  const folderOf = ({ sha }: Listing): string => join(root, sha, model);
  const missingOf = (listing: Listing): string[] =>
    choose(listing.filePaths).filter((file) => !existsSync(join(folderOf(listing), file)));

  const known = await readFile(record, 'utf8')
    .then((text) => listingSchema.parse(JSON.parse(text)))
    .catch(() => null);
  const cached = (): Listing | null => (known && missingOf(known).length === 0 ? known : null);
  const isOffline = /^(1|true|on|yes)$/i.test(env.HF_HUB_OFFLINE ?? '');
  const ready = isOffline || preferCached || known?.sha === repository.revision ? cached() : null;
  if (ready) return folderOf(ready);
  if (isOffline)
    throw new UserError(`${repository.name} is not in ${dirname(root)}. Unset HF_HUB_OFFLINE to fetch it.`);

  const listing = await askHub(repository, env).catch(
    (error: unknown) => (error instanceof UserError ? null : cached()) ?? Promise.reject(error),
  );
  if (listing.sha === known?.sha && missingOf(listing).length === 0) return folderOf(listing);
  await mkdir(root, { recursive: true });
  const fetchMissing = async (): Promise<void> => {
    for (const file of missingOf(listing)) {
      log(`Downloading ${file} of ${repository.name} (first use only)...`);
      await download(repository.name, listing.sha, file, join(folderOf(listing), file), env);
    }
    await writeWhole(record, (part) => writeFile(part, JSON.stringify(listing)));
  };
  await withLock(join(root, 'download'), fetchMissing, () => log('Waiting for another download to finish...'));
  return folderOf(listing);
}

function modelFileOf({ name, file }: Repository, files: string[]): string {
  const models = files.filter((each) => each.endsWith('.onnx'));
  const usual = ['model.onnx', 'onnx/model.onnx', ...(models.length === 1 ? models : [])];
  const found = (file ? [file, `onnx/${file}`] : usual).find((each) => models.includes(each));
  if (found) return found;
  if (models.length > 0) {
    throw new UserError(`${name} has ${shortList(models)}. Name one of them, as in hf:${name}#${models[0]}.`);
  }
  throw new UserError(
    `${name} on Hugging Face has no ONNX file${file ? '' : `, nor PyTorch weights with a ${MODEL_CONFIG}`}. Export it to ONNX ` +
      `with its own library (for Transformers: optimum-cli export onnx --model ${name} FOLDER) and name the result.`,
  );
}

/** `config` is the folder with its config alone, so that a model is refused before its weights are downloaded. */
async function exportRepository(given: string, config: string, options: HubOptions): Promise<string> {
  const { name } = parseName(given);
  const kind = savedKind(await readModelConfig(config), name, options.isAuxiliary);
  const choose = (files: string[]): string[] => neededFiles(files, kind, name);
  const folder = await fetchRepository(given, choose, { ...options, preferCached: true });
  const revision = `${name}@${basename(dirname(folder))}`;
  return join(await exportModel(folder, { name, revision }, options), 'model.onnx');
}

/**
 * A local path stays as it is. A Hugging Face name becomes the path of its ONNX file, with the `companions` it has, or
 * else that of its export.
 */
export async function resolveModel(given: string, companions: string[], options: HubOptions = {}): Promise<string> {
  if (!isHubName(given)) return given;
  const repository = parseName(given);
  let main = '';
  const choose = (files: string[]): string[] => {
    main = needsExport(files) && !repository.file ? '' : modelFileOf(repository, files);
    if (!main) return [MODEL_CONFIG];
    const beside = [...companions, MODEL_CONFIG].flatMap((name) => [name, posix.join(posix.dirname(main), name)]);
    // External weights are named after their model.
    return files.filter((file) => file.startsWith(main) || beside.includes(file));
  };
  const folder = await fetchRepository(given, choose, options);
  return main ? join(folder, main) : exportRepository(given, folder, options);
}
