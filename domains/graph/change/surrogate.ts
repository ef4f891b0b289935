import { argmax } from '../../../core/samples/scores.js';
import { clamp, range, ranked, sum } from '../../../core/util/arrays.js';
import { memoize } from '../../../core/util/memoize.js';
import { Random } from '../../../core/util/random.js';
import { marginOf, toProbabilities } from '../../../tasks/scores.js';
import type { Graph, StoredGraph } from '../graph.js';

/**
 * What the operators know of each node. It comes from a linear model in place of a two-layer GCN, fitted on the training
 * labels, or on clusters where there are none. It has seen neither the target model nor a test label.
 */
export interface Surrogate {
  classes: number;
  guesses: number[];
  runnersUp: number[];
  /** The top probability less the second. */
  margins: number[];
  /** How much one unit of a feature speaks for a class. */
  weight(feature: number, label: number): number;
}

const STEPS = { least: 5, most: 60 };
/** Multiplications in one fit; a large graph gets fewer steps. */
const WORK = 2e9;
const RATE = 2;
const MOMENTUM = 0.9;
const CLUSTER_ROUNDS = 4;

/** Scores are (D^-½ (A + I) D^-½)² X W, with X centred, and scaled to rows of about unit length. */
class LinearModel {
  readonly weights: Float64Array;
  readonly scales: Float64Array;
  private readonly means: Float64Array;

  constructor(
    private readonly graph: Graph,
    private readonly classes: number,
  ) {
    const { width, columns, values } = graph.stored.features;
    this.weights = new Float64Array(width * classes);
    this.means = new Float64Array(width);
    const squares = new Float64Array(width);
    for (const [k, column] of columns.entries()) {
      this.means[column] += values[k] / graph.size;
      squares[column] += values[k] ** 2 / graph.size;
    }
    const spans = graph.high.map((high, column) => high - graph.low[column] || 1);
    const length = Math.sqrt(sum(squares.map((square, c) => Math.max(0, square - this.means[c] ** 2) / spans[c] ** 2)));
    this.scales = spans.map((span) => 1 / (span * (length || 1)));
  }

  /** [nodes, classes] */
  scores(): Float64Array {
    const { graph, classes, weights, scales, means } = this;
    const { starts, columns, values } = graph.stored.features;
    const offsets = new Float64Array(classes);
    for (let i = 0; i < weights.length; i++) {
      const column = Math.floor(i / classes);
      offsets[i % classes] -= means[column] * scales[column] * weights[i];
    }
    const own = new Float64Array(graph.size * classes);
    for (let node = 0; node < graph.size; node++) {
      own.set(offsets, node * classes);
      for (let k = starts[node]; k < starts[node + 1]; k++) {
        const value = values[k] * scales[columns[k]];
        for (let c = 0; c < classes; c++) own[node * classes + c] += value * weights[columns[k] * classes + c];
      }
    }
    return this.spread(this.spread(own));
  }

  probabilitiesOf(scores: Float64Array, node: number): Float64Array {
    return toProbabilities(scores.subarray(node * this.classes, (node + 1) * this.classes), 'logits');
  }

  /** Descends the cross-entropy from zero weights. Stopping early is its only regulariser. */
  fit(known: StoredGraph['known'], steps: number): void {
    const { classes, weights } = this;
    const velocity = new Float64Array(weights.fill(0).length);
    for (let step = 0; step < steps; step++) {
      const scores = this.scores();
      const errors = new Float64Array(scores.length);
      for (const [node, label] of known) {
        for (const [c, p] of this.probabilitiesOf(scores, node).entries()) {
          errors[node * classes + c] = (p - Number(c === label)) / known.length;
        }
      }
      const gradient = this.gradientOf(this.spread(this.spread(errors)));
      for (let i = 0; i < weights.length; i++) {
        velocity[i] = MOMENTUM * velocity[i] + gradient[i];
        weights[i] -= RATE * velocity[i];
      }
    }
  }

  private gradientOf(errors: Float64Array): Float64Array {
    const { graph, classes, scales, means } = this;
    const { starts, columns, values } = graph.stored.features;
    const gradient = new Float64Array(this.weights.length);
    const totals = new Float64Array(classes);
    for (let node = 0; node < graph.size; node++) {
      for (let c = 0; c < classes; c++) totals[c] += errors[node * classes + c];
      for (let k = starts[node]; k < starts[node + 1]; k++) {
        for (let c = 0; c < classes; c++) gradient[columns[k] * classes + c] += values[k] * errors[node * classes + c];
      }
    }
    return gradient.map((value, i) => {
      const column = Math.floor(i / classes);
      return (value - means[column] * totals[i % classes]) * scales[column];
    });
  }

  private spread(values: Float64Array): Float64Array {
    const { classes, graph } = this;
    const { neighbours } = graph;
    const result = new Float64Array(values.length);
    for (let node = 0; node < graph.size; node++) {
      const degree = neighbours[node].length;
      for (let i = 0; i <= degree; i++) {
        const other = i < degree ? neighbours[node][i] : node;
        const share = 1 / Math.sqrt((degree + 1) * (neighbours[other].length + 1));
        for (let c = 0; c < classes; c++) result[node * classes + c] += share * values[other * classes + c];
      }
    }
    return result;
  }
}

function fitSurrogate(graph: Graph): Surrogate {
  const { known, classNames, features, edges } = graph.stored;
  const classes = Math.max(2, classNames.length);
  const model = new LinearModel(graph, classes);
  const workPerStep = 2 * classes * (features.values.length + 4 * edges.length);
  const steps = clamp(Math.floor(WORK / workPerStep), STEPS.least, STEPS.most);
  const nodes = range(graph.size);
  const probabilities = (): Float64Array[] => {
    const scores = model.scores();
    return nodes.map((node) => model.probabilitiesOf(scores, node));
  };
  if (known.length > 0) model.fit(known, steps);
  else {
    // As in k-means: a few nodes start the clusters, and each round's guesses teach the next.
    const centres = new Random('clusters').shuffled(nodes).slice(0, classes);
    let labelled = centres.map((node, label): [number, number] => [node, label]);
    for (let round = 0; round < CLUSTER_ROUNDS; round++) {
      model.fit(labelled, Math.ceil(steps / CLUSTER_ROUNDS));
      labelled = probabilities().map((row, node) => [node, argmax(row)]);
    }
  }
  const rows = probabilities();
  const orders = rows.map((row) => ranked(range(classes), (label) => row[label]));
  return {
    classes,
    guesses: orders.map(([first]) => first),
    runnersUp: orders.map(([, second]) => second),
    margins: rows.map(marginOf),
    weight: (feature, label) => model.weights[feature * classes + label] * model.scales[feature],
  };
}

export const surrogateOf = memoize(fitSurrogate, new WeakMap());
