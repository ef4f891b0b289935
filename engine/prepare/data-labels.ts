import type { DataConfig, RunConfig } from '../../core/config/schema.js';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { Reader, Role } from '../../domains/domain.js';
import { WITHHELD } from '../../tasks/labels.js';
import type { DataLabels, OpenedModel } from './opened-model.js';

/** The labels of these paths; none for unlabelled data. All the paths have to be of one kind. */
export async function labelsIn(
  reader: Reader,
  paths: string[],
  data: DataConfig,
  role?: Role,
  view?: unknown,
): Promise<DataLabels> {
  const sources = await Promise.all(paths.map((path) => reader.open(path, data, role, view)));
  const dataClassNames = sources[0]?.classNames;
  const bare = paths.filter(
    (_, place) => data.labelled === false || sources[place].labels.every((label) => label === WITHHELD),
  );
  if (bare.length === 0) {
    const emptyClasses = sources.flatMap((source) => source.emptyClasses ?? []);
    return {
      labels: [...new Set(sources.flatMap(({ labels }) => labels))],
      dataClassNames,
      dataClassIds: sources[0]?.classIds,
      emptyClasses,
    };
  }
  if (data.labelled) {
    throw new UserError(`data.labelled is true, but ${shortList(bare)} has no labels. Add them, or leave the key out.`);
  }
  if (bare.length === paths.length) return { labels: [], dataClassNames };
  throw new UserError(
    `${shortList(bare)} has no labels, but ${shortList(paths.filter((path) => !bare.includes(path)))} has. ` +
      'Give each a run of its own, or set data.labelled to false to ignore the labels.',
  );
}

function refuseUnlabelled(setting: string, { labelled }: DataConfig, paths: string[]): never {
  const cause = labelled === false ? 'data.labelled is false' : `${shortList(paths)} has none`;
  throw new UserError(`${setting} needs labels, and ${cause}. Pass labelled data, or leave ${setting} out.`);
}

/** The labels of all the data that a run learns from or is judged on. It refuses what cannot be done without any. */
export async function labelsOf({ domain, task, views }: OpenedModel, { data, harden }: RunConfig): Promise<DataLabels> {
  const test = domain.read.isUnlabelled?.(views[0])
    ? { labels: [] }
    : await labelsIn(domain.read, data.test, data, 'test', views[0]);
  if (test.labels.length === 0 && (harden || data.minAccuracy)) {
    refuseUnlabelled(harden ? 'harden' : 'data.minAccuracy', data, data.test);
  }
  if (!harden) return test;
  const train = await labelsIn(domain.read, data.train, data, 'train', views[0]);
  if (!task.truthArrays) return test;
  if (train.labels.length === 0) refuseUnlabelled('harden', data, data.train);
  return { ...test, labels: [...new Set([...test.labels, ...train.labels])] };
}
