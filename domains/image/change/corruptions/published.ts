import { UserError } from '../../../../core/util/errors.js';
import { statPath } from '../../../../files/bytes.js';
import { quote } from '../../../../files/wording.js';
import { openCifarC } from './cifar-c.js';
import { openImageNetC } from './imagenet-c.js';
import type { PublishedCorruptions } from './published-files.js';
import { checkSeverity } from './suite.js';

/** Opens an unpacked copy of CIFAR-10-C, CIFAR-100-C or ImageNet-C. */
export async function openPublishedCorruptions(folder: string): Promise<PublishedCorruptions> {
  if (!(await statPath(folder)).isDirectory()) {
    throw new UserError(`${folder} is a file. Set evaluation.corruptionsFolder to the folder of the unpacked archive.`);
  }
  const files = (await openCifarC(folder)) ?? (await openImageNetC(folder));
  if (!files) {
    throw new UserError(
      `${folder} holds neither CIFAR-C (fog.npy, labels.npy, ...) nor ImageNet-C (fog/1/n01440764/*.JPEG, ...). ` +
        'Set evaluation.corruptionsFolder to the folder that does, or leave it out to have the corruptions generated.',
    );
  }
  return {
    ...files,
    async read(name, severity, samples, view) {
      if (!files.names.includes(name)) {
        throw new UserError(`${folder} has no corruption ${quote(name)}. Use one of: ${files.names.join(', ')}.`);
      }
      checkSeverity(severity);
      return files.read(name, severity, samples, view);
    },
  };
}
