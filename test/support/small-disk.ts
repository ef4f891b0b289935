import { onTestFinished, type TestContext } from 'vitest';
import { SmallDisk } from '../../drill/small-disk.js';
import { folderWith } from './scratch-files.js';

/** A file system of the test's own, which it can fill. Where none can be mounted, the test skips and says why. */
export function smallDisk({ skip }: Pick<TestContext, 'skip'>): SmallDisk {
  const obstacle = SmallDisk.obstacle();
  if (obstacle) skip(obstacle);
  const disk = new SmallDisk(folderWith({}), 2);
  onTestFinished(() => disk.unmount());
  return disk;
}
