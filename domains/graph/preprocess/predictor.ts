import { argmax, hasAnswer, type Row } from '../../../core/samples/scores.js';
import type { Feeds } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import type { Model } from '../../../models/model.js';
import { labelArrays } from '../../../tasks/cross-entropy.js';
import { detectScoreKind, toProbabilities } from '../../../tasks/scores.js';
import type { Predictor } from '../../domain.js';
import type { Graph } from '../graph.js';
import type { Edit, NodeSample } from '../view.js';
import { featureFeed, type GraphEncoding, structureFeeds } from './encoding.js';

const indices = (values: number[]): Feeds[string] => ({
  data: BigInt64Array.from(values, BigInt),
  shape: [values.length],
});
const prefixed = (prefix: string, feeds: Feeds): Feeds =>
  Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [`${prefix}/${name}`, feed]));

/** One pass over a whole graph scores all the nodes that share its edit. */
export async function graphPredictor(
  model: Model,
  graph: Graph,
  encoding: GraphEncoding,
  output: string,
): Promise<Predictor<NodeSample>> {
  const clean = { ...featureFeed(graph, null, encoding), ...structureFeeds(graph, null, encoding) };
  /** The inputs that differ from the clean ones. */
  const changedFeeds = (edit: Edit | null): Feeds => ({
    ...(edit && edit.injected + edit.features.length > 0 && featureFeed(graph, edit, encoding)),
    ...structureFeeds(graph, edit, encoding),
  });
  const pass = async (edit: Edit | null): Promise<Row[]> => {
    const { data, shape } = (await model.run({ ...clean, ...changedFeeds(edit) }, [output]))[output];
    const size = graph.size + (edit?.injected ?? 0);
    if (shape[0] !== size || shape.length > 2 || !(data instanceof Float32Array || data instanceof Float64Array)) {
      throw new UserError(
        `The output "${output}" of ${model.name} has the shape [${shape.join(', ')}] for ${size} nodes. ` +
          'Pass a node classifier with a row of scores for each node, or set "output" on the model.',
      );
    }
    const width = data.length / size;
    return range(graph.size).map((node) => data.subarray(node * width, (node + 1) * width));
  };
  const cleanRows = await pass(null);
  const passes = new WeakMap<Edit, Row[]>();
  const kind = detectScoreKind(cleanRows);
  const known = new Set(graph.stored.known.map(([node]) => node));
  const unlabelled = graph.otherNodes.filter((node) => !known.has(node) && hasAnswer(cleanRows[node]));
  const predicted = unlabelled.map((node) => argmax(toProbabilities(cleanRows[node], kind)));

  return {
    async rows(samples) {
      const rows: Row[] = [];
      for (const { node, edit } of samples) {
        if (edit && !passes.has(edit)) passes.set(edit, await pass(edit));
        rows.push(((edit && passes.get(edit)) || cleanRows)[node]);
      }
      return rows;
    },
    encode: (samples) => ({ ...clean, ...changedFeeds(samples[0]?.edit ?? null) }),
    // A few labelled nodes are soon learned by heart, so the nodes outside both sets train too, on the model's own
    // clean predictions. Test nodes never do.
    frame({ clean: batch, labels, changed }) {
      const rows = indices([...batch.map(({ node }) => node), ...unlabelled]);
      const views = changed.map(([{ edit }], view) => prefixed(`view/${view}`, { ...changedFeeds(edit), rows }));
      return Object.assign(
        { ...labelArrays([...(labels as number[]), ...predicted]), rows },
        prefixed('clean', clean),
        ...views,
      );
    },
    probe: async (samples) => ({
      ...prefixed('clean', clean),
      rows: indices(samples.map(({ node }) => node)),
      expected: {
        data: Float32Array.from(cleanRows.flatMap((row) => [...row])),
        shape: [graph.size, cleanRows[0].length],
      },
    }),
  };
}
