import { domainNamed } from '../../domains/index.js';
import { loadConfig } from '../../engine/config-file.js';
import { engineIn } from '../engine/support.js';
import { collect, folderWith } from './scratch-files.js';

/** A domain fitted to one model and its data, without any service. */
export async function fitted(settings) {
  const config = await loadConfig({ config: settings });
  const engine = engineIn(folderWith({}));
  const { resources } = engine;
  const domain = domainNamed(config.domain);
  const model = await resources.open(await resources.storeModel(config.models[0].path), 'model');
  const toFeed = { ...model, config: config.models[0] };
  const { views, encodings } = await domain.preprocess.conventions(toFeed, config, resources);
  const [view] = views;
  const records = await collect((await domain.read.open(config.data.test[0], config.data)).records());
  const loaded = await Promise.all(records.map((record) => record.load(view)));
  const samples = loaded.flatMap((each) => ('bytes' in each ? [domain.read.decode(each.bytes, view)] : []));
  const output = model.signature.outputs.find(({ type }) => type?.startsWith('float')).name;
  return {
    ...{ domain, config, resources, view, encodings, records, loaded, samples, toFeed },
    operators: await domain.change.operators(view, undefined, resources),
    inputs: samples.map((sample, seed) => ({ sample, seed, sharedSeed: 0, label: '', donor: () => sample })),
    connect: (encoding = encodings[0]) => domain.preprocess.predictor(model, { view, encoding, output }, resources),
  };
}
