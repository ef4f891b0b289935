import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { pathInside, relativeName } from '../../files/inside.js';
import { isFile } from '../../system/files.js';
import { findCompanion } from '../companions.js';
import type { FoundModel } from '../model.js';
import { classNamesOf, tensorsOf } from './graph.js';
import { decodeModel, metadataOf } from './proto.js';

function notAModel(path: string, bytes: Buffer): UserError {
  const fix = bytes.subarray(0, 40).includes('git-lfs')
    ? 'It is a Git LFS pointer: run "git lfs pull".'
    : /^\.(pt|pth|ckpt|safetensors|bin|h5|keras|pb|tflite|pkl|joblib)$/i.test(extname(path))
      ? 'Export the model to ONNX first (torch.onnx.export or tf2onnx). If Transformers or timm saved it, name its folder.'
      : 'Pass a complete .onnx file.';
  return new UserError(`${path} is not an ONNX model, or is cut short. ${fix}`);
}

function nameOf(folder: string, main: string): string {
  const stem = basename(main, extname(main));
  // Hugging Face calls every model model.onnx, often in a folder called onnx.
  return stem !== 'model' ? stem : basename(basename(folder) === 'onnx' ? dirname(folder) : folder) || stem;
}

/** `given` is an ONNX file, or a folder as Hugging Face lays one out. */
export async function findModelFiles(given: string, companions: string[] = []): Promise<FoundModel> {
  const inside = [join(given, 'model.onnx'), join(given, 'onnx', 'model.onnx')];
  const found = await Promise.all(inside.map(isFile));
  const path = inside[found.indexOf(true)] ?? given;
  const info = await stat(path).catch(() => null);
  if (!info) throw new UserError(`The model ${path} does not exist. Check the path.`);
  if (!info.isFile())
    throw new UserError(
      `${path} is a folder without a model.onnx. Name the .onnx file itself, or a folder with a config.json and its weights.`,
    );
  if (info.size > LIMITS.modelBytes) {
    throw new UserError(`${path} is over 2 GB, which no ONNX file can be. Export it with external weights.`);
  }
  const bytes = await readFile(path).catch(() => {
    throw new UserError(`The model ${path} cannot be read. Check its permissions.`);
  });
  const model = decodeModel(bytes);
  if (!model?.graph.node.length) throw notAModel(path, bytes);

  const [folder, main] = [dirname(path), basename(path)];
  const locations = tensorsOf(model.graph).flatMap(({ externalData }) =>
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
  const files = Object.fromEntries([main, ...weights].map((name) => [name, join(folder, name)]));
  for (const name of companions) {
    const found = await findCompanion(folder, name);
    if (found) files[name] = found;
  }
  const stated = { metadata: metadataOf(model), classNames: classNamesOf(model.graph) };
  return { name: nameOf(folder, main), main, files, folder, ...stated };
}
