import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { pathInside, relativeName } from '../../files/inside.js';
import { isFile } from '../../system/files.js';
import { classNamesOf, tensorsOf } from './graph.js';
import { decodeModel } from './proto.js';

function notAModel(path: string, bytes: Buffer): UserError {
  const fix = bytes.subarray(0, 40).includes('git-lfs')
    ? 'It is a Git LFS pointer: run "git lfs pull".'
    : /^\.(pt|pth|ckpt|safetensors|bin|h5|keras|pb|tflite|pkl|joblib)$/i.test(extname(path))
      ? 'Export the model to ONNX first (torch.onnx.export, optimum-cli or tf2onnx).'
      : 'Pass a complete .onnx file.';
  return new UserError(`${path} is not an ONNX model, or is cut short. ${fix}`);
}

export interface ModelFiles {
  folder: string;
  main: string;
  /** The main file and its external weights, relative to the folder. */
  names: string[];
  /** Those that the graph itself holds. */
  classNames?: string[];
}

/** `given` is an ONNX file, or a folder as Hugging Face lays one out. */
export async function findModelFiles(given: string): Promise<ModelFiles> {
  const inside = [join(given, 'model.onnx'), join(given, 'onnx', 'model.onnx')];
  const found = await Promise.all(inside.map(isFile));
  const path = inside[found.indexOf(true)] ?? given;
  const info = await stat(path).catch(() => null);
  if (!info) throw new UserError(`The model ${path} does not exist. Check the path.`);
  if (!info.isFile()) throw new UserError(`${path} is a folder without a model.onnx. Name the .onnx file itself.`);
  if (info.size > LIMITS.modelBytes) {
    throw new UserError(`${path} is over 2 GB, which no ONNX file can be. Export it with external weights.`);
  }
  const bytes = await readFile(path).catch(() => {
    throw new UserError(`The model ${path} cannot be read. Check its permissions.`);
  });
  const graph = decodeModel(bytes)?.graph;
  if (!graph?.node.length) throw notAModel(path, bytes);

  const folder = dirname(path);
  const locations = tensorsOf(graph).flatMap(({ externalData }) =>
    externalData.filter(({ key }) => key === 'location'),
  );
  const weights = [...new Set(locations.map(({ value }) => relativeName(value) ?? value))];
  // Where the model itself is a link, its weights may be links to the files beside the real one.
  const realFolder = dirname(await realpath(path));
  for (const name of weights) {
    if ((await pathInside(folder, name, [realFolder])) === null) {
      throw new UserError(
        `${path} keeps weights in ${name}, which leads outside its folder. Put the file itself beside the model.`,
      );
    }
    if (!(await isFile(join(folder, name)))) {
      throw new UserError(`${path} keeps its weights in ${name}, which is missing. Copy that file into ${folder}.`);
    }
  }
  return { folder, main: basename(path), names: [basename(path), ...weights], classNames: classNamesOf(graph) };
}

/** A settings file beside a model. Hugging Face keeps the model in `onnx/`, and these one folder up. */
export async function findCompanion(folder: string, name: string): Promise<string | undefined> {
  const places = [join(folder, name), ...(basename(folder) === 'onnx' ? [join(dirname(folder), name)] : [])];
  for (const place of places) if (await isFile(place)) return place;
  return undefined;
}
